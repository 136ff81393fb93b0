import type { components, operations } from "../../api/schema";

export type CallFilter = NonNullable<operations["count_activity"]["parameters"]["query"]>;
export type CallCount = components["schemas"]["CallCount"];
