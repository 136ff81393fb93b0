import { type ReactNode, useState } from "react";
import type { Bot, Server } from "../../api/types";
import { href } from "../../app/route";
import { Choice } from "../../components/fields";
import { LongList, SHORT_PAGE } from "../../components/LongList";
import { ErrorNotice } from "../../components/Notice";
import { Avatar } from "../../components/parts";
import { useShownAtOnce } from "../../lib/useShownAtOnce";
import { serverText, summary } from "../abilities/wording";
import { useServers } from "../undo/deletions";
import { useBotChange } from "./changes";
import { TickRow } from "./TickRow";

export function isWithinReach(server: Server, bot: Bot): boolean {
  return server.project === null || server.project === bot.project;
}

/** A checkbox per ability, for one bot. */
export function ServerTicks({ bot }: { bot: Bot }): ReactNode {
  const { data: servers, error } = useServers();
  const change = useBotChange(bot.id);
  const [all, setAll] = useShownAtOnce(bot.all_servers, (all_servers) => change.mutateAsync({ all_servers }));
  const [searches, setSearches] = useShownAtOnce(bot.tool_search, (tool_search) => change.mutateAsync({ tool_search }));
  // What it has comes first. The order holds while the screen is open, so that no row moves away from its click.
  const [had] = useState(() => new Set(bot.server_ids));
  if (!servers) return <ErrorNotice error={error} />;
  const offered = servers.filter((server) => isWithinReach(server, bot));
  return (
    <>
      <LongList
        items={offered.sort((a, b) => Number(had.has(b.id)) - Number(had.has(a.id)))}
        noun="abilities"
        textOf={serverText}
        firstPage={SHORT_PAGE}
      >
        {(server) => (
          <TickRow
            key={server.id}
            bot={bot}
            server={server}
            label={server.title}
            description={server.enabled ? summary(server) : "Switched off for every bot"}
            picture={<Avatar name={server.title} of="ability" />}
          />
        )}
      </LongList>
      {servers.every(({ scope }) => scope === "official") && (
        <p className="muted">
          You have no abilities of your own yet. <a href={href("abilities")}>Add an ability</a>, and its tools show
          here.
        </p>
      )}
      <div className="tick-options stack snug">
        <Choice label="Every ability, including ones I add later" checked={all} onChange={setAll} />
        <Choice
          label="Search for tools as they are needed"
          description="With many tools, this is quicker and cheaper than listing them all."
          checked={searches}
          onChange={setSearches}
        />
      </div>
      <ErrorNotice error={change.error} />
    </>
  );
}
