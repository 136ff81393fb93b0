import type { Draft, Server, Tool } from "../../api/types";
import type { Label } from "../../components/parts";
import { count, inWords } from "../../lib/format";

export const STATUS_LABELS: Record<Server["status"], Label> = {
  untested: { tone: "info", text: "Not tried yet" },
  ready: { tone: "good", text: "Ready" },
  connected: { tone: "good", text: "In use" },
  needs_sign_in: { tone: "warning", text: "Needs sign-in" },
  needs_trust: { tone: "warning", text: "Needs approval" },
  disabled: { tone: "info", text: "Off" },
  error: { tone: "danger", text: "Not working" },
};

export function needsAttention(server: Server): boolean {
  return ["error", "needs_sign_in", "needs_trust"].includes(server.status);
}

export function whereItRuns({ transport }: Pick<Draft, "transport">): string {
  return transport === "stdio" ? "Runs on this computer" : "Online service";
}

export function folderName(path: string): string {
  return path.split(/[/\\]/).at(-1) ?? path;
}

export function summary(server: Server): string {
  if (server.scope === "official") return "Built in · Lets a bot find and ask for abilities";
  const project = server.project !== null && `Project ${folderName(server.project)}`;
  const tools = server.tool_count !== null && count(server.tool_count, "tool");
  return [project, whereItRuns(server), tools].filter(Boolean).join(" · ");
}

/** The address, or the command and its arguments, quoted where their edges would not show. */
export function launchWords({
  transport,
  url,
  command,
  args = [],
}: Pick<Draft, "transport" | "url" | "command" | "args">): string[] {
  if (transport === "http") return [url ?? ""];
  return [command ?? "", ...args].map((word) => (word === "" || word.includes(" ") ? `"${word}"` : word));
}

export function toolTitle(tool: Pick<Tool, "name" | "title">): string {
  return tool.title ?? inWords(tool.name);
}

export function toolText(tool: Tool): string {
  return `${tool.name} ${tool.title ?? ""} ${tool.description}`;
}

export function serverText(server: Server): string {
  return `${server.title} ${server.name} ${server.description}`;
}
