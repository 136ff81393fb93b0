import { useQuery } from "@tanstack/react-query";
import { X } from "lucide-react";
import { type ReactNode, useEffect, useRef } from "react";
import { answer, api } from "../../api/client";
import type { Bot } from "../../api/types";
import { href } from "../../app/route";
import { Button } from "../../components/Button";
import { LongList, SHORT_PAGE } from "../../components/LongList";
import { ErrorNotice } from "../../components/Notice";
import { Badge, Section } from "../../components/parts";
import { STATUS_LABELS } from "../abilities/wording";
import { isWithinReach } from "../bots/ticks";
import { StatusNotices } from "../settings/StatusNotices";

/** What `/mcp` shows: every server as it is now, and where it came from. No model sees it. */
export function StatusList({ bot, onClose }: { bot: Bot; onClose: () => void }): ReactNode {
  const query = { folder: bot.project ?? undefined };
  const { data, error } = useQuery({
    queryKey: ["servers", query],
    queryFn: () => answer(api.GET("/api/mcp/servers", { params: { query } })),
  });
  const servers = data?.filter((server) => isWithinReach(server, bot));
  const list = useRef<HTMLDivElement>(null);
  const isLoaded = servers !== undefined;
  // It is read from its top, however long it is. Scrolling there also stops the chat from following its end.
  useEffect(() => {
    list.current?.scrollIntoView({ block: "start" });
  }, [isLoaded]);
  return (
    <div ref={list}>
      <Section
        title="Every ability"
        action={<Button variant="quiet" icon={X} aria-label="Close the list" onPress={onClose} />}
      >
        <ErrorNotice error={error} />
        <StatusNotices {...query} />
        {servers && (
          <LongList
            firstPage={SHORT_PAGE}
            items={servers}
            noun="abilities"
            textOf={(server) => `${server.title} ${server.name}`}
          >
            {(server) => (
              <li key={server.id} className="item linked">
                <div className="grow">
                  <a className="item-title one-line" dir="auto" href={href("abilities", server.id)}>
                    {server.title}
                  </a>
                  <p className="muted small">
                    {bot.server_ids.includes(server.id) ? "Ticked" : "Not ticked"} ·{" "}
                    {server.scope === "official" ? "Built into Kitbag" : server.source}
                  </p>
                  {server.problem && <p className="small">{server.problem.error}</p>}
                </div>
                <Badge {...STATUS_LABELS[server.status]} />
              </li>
            )}
          </LongList>
        )}
      </Section>
    </div>
  );
}
