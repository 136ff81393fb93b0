import { Bot as BotIcon, ChevronRight, Plus } from "lucide-react";
import { type ReactNode, useState } from "react";
import { href } from "../../app/route";
import { Button } from "../../components/Button";
import { LongList } from "../../components/LongList";
import { ErrorNotice } from "../../components/Notice";
import { Avatar, Badge, Empty, Page } from "../../components/parts";
import { count } from "../../lib/format";
import { AppList } from "../apps/AppList";
import { useBots } from "../undo/deletions";
import { NewBotDialog } from "./dialogs";
import { APPROVAL_MODES, linkState } from "./wording";

export function BotsPage(): ReactNode {
  const { data: bots, error } = useBots();
  const [naming, setNaming] = useState(false);
  const newBot = (
    <Button variant="primary" icon={Plus} onPress={() => setNaming(true)}>
      New bot
    </Button>
  );
  return (
    <Page
      title="Bots"
      lead="Each bot gets only the tools that you tick for it."
      actions={bots?.length === 0 ? null : newBot}
    >
      <ErrorNotice error={error} />
      {bots?.length === 0 && (
        <Empty icon={BotIcon} title="No bots yet" action={newBot}>
          A bot uses your abilities. Make one to chat with here, or link an app below.
        </Empty>
      )}
      {bots && bots.length > 0 && (
        <LongList items={bots} noun="bots" textOf={(bot) => bot.name}>
          {(bot) => (
            <li key={bot.id} className="item linked">
              <Avatar name={bot.name} of="bot" />
              <div className="grow">
                <a className="item-title one-line" dir="auto" href={href("bots", bot.id)}>
                  {bot.name}
                </a>
                <span className="muted small one-line">
                  {bot.all_servers ? "Every ability" : count(bot.server_ids.length, "ability", "abilities")} ·{" "}
                  {APPROVAL_MODES[bot.approval_mode].label}
                </span>
              </div>
              <Badge {...linkState(bot)} />
              <ChevronRight className="chevron" />
            </li>
          )}
        </LongList>
      )}
      <AppList />
      {naming && <NewBotDialog onClose={() => setNaming(false)} />}
    </Page>
  );
}
