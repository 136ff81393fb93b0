import { useDeferredValue } from "react";

const IN_SIGHT = 6;

/** A list's first rows when it first appears, and all of it just after. The others are out of sight until then. */
export function useInSightFirst<T>(rows: T[]): T[] {
  return useDeferredValue(rows.length > 0, false) ? rows : rows.slice(0, IN_SIGHT);
}
