import "./Arguments.css";

import type { ReactNode } from "react";
import type { Call } from "../api/types";
import { Exact } from "./Exact";

// Past these, an outline would be too slow to draw or too narrow to read.
const LONGEST_OUTLINE = 10_000;
const DEEPEST_OUTLINE = 4;

/** Everything that a bot passed to a tool, in full. */
export function Arguments({ call }: { call: Pick<Call, "fields" | "arguments"> }): ReactNode {
  if (call.fields.length === 0) return <p className="muted">Nothing is passed to the tool.</p>;
  return (
    <dl className="arguments">
      {call.fields.map(({ name, value: text }, index) => {
        const parsed = call.arguments[name];
        // Parsing rounds a long number and drops a repeated name. The text is what the tool gets.
        const isWhole = text.length <= LONGEST_OUTLINE && JSON.stringify(parsed) === text;
        return (
          <div key={index}>
            <dt>
              <Exact>{name}</Exact>
            </dt>
            <dd>
              <Outline value={isWhole ? parsed : text} depth={0} />
            </dd>
          </div>
        );
      })}
    </dl>
  );
}

/** A list or an object, for someone who does not read JSON. */
function Outline({ value, depth }: { value: unknown; depth: number }): ReactNode {
  if (value === "") return <i className="muted">empty</i>;
  if (typeof value === "string") return <Exact>{value}</Exact>;
  const parts: [string, unknown][] = value instanceof Object ? Object.entries(value) : [];
  if (parts.length === 0 || depth === DEEPEST_OUTLINE) return <Exact>{JSON.stringify(value)}</Exact>;
  const isList = Array.isArray(value);
  return (
    <ul className={isList ? "outline-list" : "outline-object"}>
      {parts.map(([name, part]) => (
        <li key={name}>
          {!isList && (
            <span className="outline-name">
              <Exact>{name}</Exact>:{" "}
            </span>
          )}
          <Outline value={part} depth={depth + 1} />
        </li>
      ))}
    </ul>
  );
}
