import "./bots.css";

import { useQuery } from "@tanstack/react-query";
import { ChevronDown, ChevronUp } from "lucide-react";
import { type ReactNode, useState } from "react";
import { answer, api } from "../../api/client";
import type { Bot, Server } from "../../api/types";
import { Button } from "../../components/Button";
import { Exact } from "../../components/Exact";
import { Choice } from "../../components/fields";
import { LongList, SHORT_PAGE } from "../../components/LongList";
import { ErrorNotice } from "../../components/Notice";
import { useShownAtOnce } from "../../lib/useShownAtOnce";
import { RiskBadge } from "../abilities/ToolList";
import { toolText, toolTitle } from "../abilities/wording";
import { type App, sendLink } from "../apps/queries";
import { useBotMutation } from "./changes";

const ROUTE = "/api/bots/{id}/mcp-servers/{server_id}";

/** Ticks a server for a bot, but for some tools; null unticks it. */
export function sendTick(
  bot: Pick<Bot, "id">,
  server: Server,
  body: { unticked_tools: string[] } | null,
): Promise<unknown> {
  const params = { path: { id: bot.id, server_id: server.id } };
  return body ? api.PUT(ROUTE, { params, body }) : api.DELETE(ROUTE, { params });
}

interface Props {
  /** Left out for an `app` that is not a bot yet. Its tick links it. */
  bot?: Bot;
  app?: App;
  server: Server;
  label: string;
  description: string;
  picture: ReactNode;
  /** Shown under the row while it is ticked. */
  onceTicked?: ReactNode;
}

/** The checkbox that gives one bot one ability, opening to one per tool. A project's needs no tick. */
export function TickRow({ bot, app, server, label, description, picture, onceTicked }: Props): ReactNode {
  const [open, setOpen] = useState(false);
  const tick = useBotMutation(bot?.app ?? bot?.id ?? app?.id ?? "", async (ticked: boolean) => {
    const id = bot?.id ?? (app && (await sendLink(app, "link")).app.bot_id);
    if (id) await sendTick({ id }, server, ticked ? { unticked_tools: [] } : null);
  });
  const isStored = bot?.server_ids.includes(server.id) ?? false;
  const [ticked, setTicked] = useShownAtOnce(isStored, tick.mutateAsync);
  return (
    <li>
      <div className="item tick-row">
        <Choice
          label={<bdi>{label}</bdi>}
          description={description}
          picture={picture}
          disabled={server.project !== null}
          checked={ticked}
          onChange={setTicked}
        />
        {bot && Boolean(server.tool_count) && (
          <Button
            variant="quiet"
            aria-label={`Choose tools for ${label}`}
            aria-expanded={open}
            onPress={() => setOpen(!open)}
          >
            Choose tools
            {open ? <ChevronUp /> : <ChevronDown />}
          </Button>
        )}
      </div>
      <div className="item-note">{tick.error ? <ErrorNotice error={tick.error} /> : isStored && onceTicked}</div>
      {open && bot && <ToolTicks bot={bot} server={server} />}
    </li>
  );
}

function ToolTicks({ bot, server }: { bot: Bot; server: Server }): ReactNode {
  const { data: tools, error } = useQuery({
    queryKey: ["bots", bot.id, "tools", server.id],
    queryFn: () => answer(api.GET(`${ROUTE}/tools`, { params: { path: { id: bot.id, server_id: server.id } } })),
  });
  const save = useBotMutation(bot.app ?? bot.id, (unticked_tools: string[]) =>
    sendTick(bot, server, { unticked_tools }),
  );
  const stored = tools?.filter((tool) => !tool.ticked).map((tool) => tool.name) ?? [];
  const [unticked, setUnticked] = useShownAtOnce(stored, save.mutateAsync);
  return (
    <div className="tool-ticks stack snug" role="group" aria-label={`Tools of ${server.title} for ${bot.name}`}>
      <ErrorNotice error={error ?? save.error} />
      {tools && (
        <LongList items={tools} noun="tools" textOf={toolText} firstPage={SHORT_PAGE}>
          {(tool) => (
            <li key={tool.name} className="item tick-row">
              <Choice
                label={<Exact>{toolTitle(tool)}</Exact>}
                description={tool.description && <bdi>{tool.description}</bdi>}
                checked={!unticked.includes(tool.name)}
                onChange={(ticked) =>
                  setUnticked(ticked ? unticked.filter((name) => name !== tool.name) : [...unticked, tool.name])
                }
              />
              <RiskBadge tool={tool} />
            </li>
          )}
        </LongList>
      )}
    </div>
  );
}
