import { useQuery } from "@tanstack/react-query";
import { Check } from "lucide-react";
import { type ReactNode, useEffect, useId, useRef } from "react";
import { botsQuery } from "../../api/queries";
import type { Server, Tool } from "../../api/types";
import { Button } from "../../components/Button";
import { Disclosure } from "../../components/Disclosure";
import { Exact } from "../../components/Exact";
import { count } from "../../lib/format";
import { ToolList } from "../abilities/ToolList";
import { toolTitle } from "../abilities/wording";
import { appsQuery } from "../apps/queries";
import { BotTicks } from "../bots/BotTicks";

const TOOLS_AT_A_GLANCE = 6;

interface Props {
  server: Server;
  tools: Tool[];
  onDone: () => void;
  onAnother?: () => void;
}

/** The end of Connect: what was found, and who may use it. */
export function Connected({ server, tools, onDone, onAnother }: Props): ReactNode {
  const titleId = useId();
  const heading = useRef<HTMLHeadingElement>(null);
  useEffect(() => {
    heading.current?.focus();
  }, []);
  const named = tools.length > TOOLS_AT_A_GLANCE ? tools.slice(0, TOOLS_AT_A_GLANCE - 1) : tools;
  // The ticks would push Done away from a click as they arrive.
  const awaitsTicks = [useQuery(botsQuery), useQuery(appsQuery)].some(({ isPending }) => isPending);
  return (
    <section className="panel padded raised stack" aria-labelledby={titleId}>
      <div className="row loose">
        <span className="connected-mark">
          <Check />
        </span>
        <div className="grow">
          <h2 id={titleId} ref={heading} tabIndex={-1}>
            <bdi>{server.title}</bdi> is connected
          </h2>
          <p className="muted small">Found {count(tools.length, "tool")}</p>
        </div>
      </div>
      {tools.length > 0 && (
        <div className="stack snug">
          <ul className="chips" aria-label="Tools found">
            {named.map((tool) => (
              <li key={tool.name} className="one-line">
                <Exact>{toolTitle(tool)}</Exact>
              </li>
            ))}
            {tools.length > named.length && <li>and {(tools.length - named.length).toLocaleString()} more</li>}
          </ul>
          <Disclosure label="What each tool does">
            <ToolList tools={tools} />
          </Disclosure>
        </div>
      )}
      <div className="stack snug">
        <h3>Which bots may use it?</h3>
        <BotTicks server={server} />
      </div>
      {!awaitsTicks && (
        <div className="row">
          <Button variant="primary" onPress={onDone}>
            Done
          </Button>
          {onAnother && <Button onPress={onAnother}>Add another from this text</Button>}
        </div>
      )}
    </section>
  );
}
