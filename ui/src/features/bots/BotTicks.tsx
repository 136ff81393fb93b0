import { useQuery } from "@tanstack/react-query";
import { Plus } from "lucide-react";
import { type ReactNode, useState } from "react";
import { botsQuery } from "../../api/queries";
import type { Bot, Server } from "../../api/types";
import { Button } from "../../components/Button";
import { Field } from "../../components/fields";
import { Form } from "../../components/Form";
import { LongList, SHORT_PAGE } from "../../components/LongList";
import { ErrorNotice, Notice } from "../../components/Notice";
import { Avatar } from "../../components/parts";
import { Revealed } from "../../components/Revealed";
import { compareNames } from "../../lib/format";
import { type App, appsQuery } from "../apps/queries";
import { useBots } from "../undo/deletions";
import { useNewBot } from "./changes";
import { sendTick, TickRow } from "./TickRow";
import { isWithinReach } from "./ticks";
import { APPROVAL_MODES } from "./wording";

/** A bot, or an app on this computer that a tick would make into one. */
interface Candidate {
  /** An app keeps its key, and so its row and the focus, when it becomes a bot. */
  key: string;
  name: string;
  bot?: Bot;
  app?: App;
}

function useCandidates(server: Server): { candidates?: Candidate[]; error: Error | null } {
  const { data: bots, error } = useBots();
  // A bot whose deletion can still be undone holds on to its app.
  const taken = useQuery(botsQuery).data?.map((bot) => bot.app);
  const { data: apps = [], isPending } = useQuery(appsQuery);
  if (!bots || isPending) return { error };
  const offered = apps.filter((app) => server.project === null && app.found && !taken?.includes(app.id));
  const candidates = [
    ...bots
      .filter((bot) => isWithinReach(server, bot))
      .map((bot) => ({ key: bot.app ?? bot.id, name: bot.name, bot, app: apps.find(({ id }) => id === bot.app) })),
    ...offered.map((app) => ({ key: app.id, name: app.title, app })),
  ];
  return { candidates: candidates.sort((a, b) => compareNames(a.name, b.name)), error };
}

function describe({ bot, app }: Candidate): string {
  if (!bot && app?.problem) return app.problem.error;
  if (!bot) return "On this computer. A tick adds Kitbag to its settings.";
  if (app && app.state !== "linked") return "Not linked, so it gets nothing until you link it again under Bots";
  return `${app && bot.connected ? "Connected · " : ""}${APPROVAL_MODES[bot.approval_mode].label}`;
}

/** A checkbox per bot, and per app that could be one, for one ability. */
export function BotTicks({ server }: { server: Server }): ReactNode {
  const { candidates, error } = useCandidates(server);
  const [adding, setAdding] = useState(false);
  if (!candidates) return <ErrorNotice error={error} />;
  return (
    <>
      {candidates.length > 0 && (
        <LongList items={candidates} noun="bots" textOf={({ name }) => name} firstPage={SHORT_PAGE}>
          {(candidate) => (
            <TickRow
              key={candidate.key}
              bot={candidate.bot}
              app={candidate.app}
              server={server}
              label={candidate.name}
              description={describe(candidate)}
              picture={<Avatar name={candidate.name} of="bot" />}
              onceTicked={candidate.app?.waiting && <LastStep app={candidate.app} />}
            />
          )}
        </LongList>
      )}
      {server.project !== null ? (
        <p className="muted">Every bot that works in {server.project} has it, once you have approved it.</p>
      ) : candidates.length === 0 || adding ? (
        <NewBotForm server={server} isFirst={candidates.length === 0} onCreated={() => setAdding(false)} />
      ) : (
        <div>
          <Button variant="quiet" icon={Plus} onPress={() => setAdding(true)}>
            New bot
          </Button>
        </div>
      )}
    </>
  );
}

function LastStep({ app }: { app: App }): ReactNode {
  return (
    <Revealed>
      <Notice tone="good" title={app.restart ?? `Open ${app.title}. It may ask you to allow Kitbag.`}>
        <p>Then ask it, in your own words, to use this ability.</p>
      </Notice>
    </Revealed>
  );
}

function NewBotForm({
  server,
  isFirst,
  onCreated,
}: {
  server: Server;
  isFirst: boolean;
  onCreated: () => void;
}): ReactNode {
  const [name, setName] = useState(isFirst ? "My assistant" : "");
  const create = useNewBot(async (bot) => {
    await sendTick(bot, server, { unticked_tools: [] });
    onCreated();
  });
  const submit = (
    <Button type="submit" icon={Plus} isPending={create.isPending}>
      Create bot
    </Button>
  );
  return (
    <Form className="stack snug" onSubmit={() => create.mutate({ name: name.trim() })}>
      <Field
        label={isFirst ? "Name your first bot" : "Name the new bot"}
        description="It gets this ability. Under Bots, you can then chat with it or connect an app."
        isRequired
        autoFocus={!isFirst}
        value={name}
        onChange={setName}
        action={submit}
      />
      <ErrorNotice error={create.error} />
    </Form>
  );
}
