import { MessageCircle, Pencil, SearchX, Trash2 } from "lucide-react";
import { type ReactNode, useState } from "react";
import type { Bot } from "../../api/types";
import { go, href, useRoute } from "../../app/route";
import { Button } from "../../components/Button";
import { ErrorNotice } from "../../components/Notice";
import { Avatar, Empty, Page, Section } from "../../components/parts";
import { AppLink } from "../apps/AppLink";
import { ChatPage } from "../chat/ChatPage";
import { modelSummary } from "../models/providers";
import { deleteSoon, useBots } from "../undo/deletions";
import { ApprovalMode, StandingApprovals } from "./approvals";
import { ConnectApp } from "./ConnectApp";
import { ModelDialog, RenameDialog } from "./dialogs";
import { ProjectFolder } from "./ProjectFolder";
import { ServerTicks } from "./ticks";
import { linkState } from "./wording";

const BACK = { href: href("bots"), label: "Bots" };

export function BotPage({ id }: { id: string }): ReactNode {
  const { data, error, isPending } = useBots();
  const { isSetup } = useRoute();
  const bot = data?.find((candidate) => candidate.id === id);
  if (bot) return bot.model && !isSetup ? <ChatPage bot={bot} model={bot.model} /> : <BotSetup bot={bot} />;
  if (isPending) return null;
  return (
    <Page title="Bot" back={BACK}>
      {error ? (
        <ErrorNotice error={error} />
      ) : (
        <Empty
          icon={SearchX}
          title="This bot is gone"
          action={
            <a className="button plain" href={BACK.href}>
              See your bots
            </a>
          }
        >
          It has been deleted.
        </Empty>
      )}
    </Page>
  );
}

function BotSetup({ bot }: { bot: Bot }): ReactNode {
  const { chat } = useRoute();
  const [dialog, setDialog] = useState<"rename" | "model" | null>(null);
  const close = (): void => setDialog(null);

  function remove(): void {
    go("bots");
    deleteSoon({ topic: "bots", id: bot.id, name: bot.name });
  }

  const actions = (
    <>
      <Button icon={Pencil} onPress={() => setDialog("rename")}>
        Rename
      </Button>
      <Button icon={Trash2} onPress={remove}>
        Delete
      </Button>
    </>
  );
  const back = bot.model ? { href: href("bots", bot.id, { chat }), label: "Chat" } : BACK;
  const chatSection = (
    <Section
      title={bot.model ? "Model" : "Chat with it here"}
      lead={bot.model ? modelSummary(bot.model) : "Give it a model, and you need no other app."}
      action={
        <Button icon={bot.model ? Pencil : MessageCircle} onPress={() => setDialog("model")}>
          {bot.model ? "Change model" : "Choose a model"}
        </Button>
      }
    />
  );
  return (
    <Page
      title={bot.name}
      lead={linkState(bot).text}
      back={back}
      picture={<Avatar name={bot.name} of="bot" />}
      actions={actions}
    >
      {bot.app && <AppLink bot={bot} />}
      {bot.model && chatSection}
      <Section title="Tools this bot can use">
        <ServerTicks bot={bot} />
      </Section>
      <ApprovalMode bot={bot} />
      <StandingApprovals bot={bot} />
      <ProjectFolder bot={bot} />
      {(!bot.app || bot.has_token) && <ConnectApp bot={bot} />}
      {!bot.model && !bot.app && chatSection}
      {dialog === "rename" && <RenameDialog bot={bot} onClose={close} />}
      {dialog === "model" && <ModelDialog bot={bot} onClose={close} />}
    </Page>
  );
}
