import { Activity as KeptAlive, type ReactNode } from "react";
import type { Server } from "../../api/types";
import { href } from "../../app/route";
import { LongList } from "../../components/LongList";
import { ErrorNotice } from "../../components/Notice";
import { Avatar, Badge, Page, Section } from "../../components/parts";
import { deferred } from "../../lib/deferred";
import { useBundle } from "../bundles/useBundle";
import { AddAbility } from "../connect/AddAbility";
import { useUnfinishedServer } from "../connect/useUnfinishedServer";
import { StatusNotices } from "../settings/StatusNotices";
import { useBots, useServers } from "../undo/deletions";
import { EnabledSwitch } from "./EnabledSwitch";
import { useServerChange } from "./useServerChange";
import { folderName, needsAttention, serverText, STATUS_LABELS, summary } from "./wording";

const AddBundle = deferred(async () => (await import("../bundles/AddBundle")).AddBundle);

export function AbilitiesPage(): ReactNode {
  const { data, error } = useServers();
  const unfinished = useUnfinishedServer();
  const bundle = useBundle();
  const servers = data
    ?.filter(({ id }) => id !== unfinished.id && id !== bundle.unfinished.id)
    .sort((a, b) => Number(needsAttention(b)) - Number(needsAttention(a)));
  const hasOwn = servers?.some(({ scope }) => scope !== "official");
  const projects = [...new Set(servers?.flatMap(({ project }) => project ?? []))];
  const inProject = (folder: string | null): Server[] => servers?.filter(({ project }) => project === folder) ?? [];
  return (
    <Page
      title="Give your bots new abilities"
      lead="Copy the setup text from any MCP server’s page. Kitbag works out the rest."
    >
      <StatusNotices />
      <AddBundle {...bundle} />
      <KeptAlive mode={bundle.stage.state === "none" ? "visible" : "hidden"}>
        <AddAbility unfinished={unfinished} />
      </KeptAlive>
      <ErrorNotice error={error} />
      {servers && hasOwn && <AbilityList title="Your abilities" servers={inProject(null)} />}
      {projects.map((project) => (
        <AbilityList
          key={project}
          title={`Project ${folderName(project)}`}
          lead={project}
          servers={inProject(project)}
        />
      ))}
    </Page>
  );
}

function AbilityList({ title, lead, servers }: { title: string; lead?: string; servers: Server[] }): ReactNode {
  const bots = useBots().data;
  const isUnused = ({ id, status, scope }: Server): boolean =>
    status === "ready" && scope !== "official" && bots?.every((bot) => !bot.server_ids.includes(id)) === true;
  return (
    <Section title={title} lead={lead}>
      <LongList items={servers} noun="abilities" textOf={serverText}>
        {(server) => <AbilityRow key={server.id} server={server} isUnused={isUnused(server)} />}
      </LongList>
    </Section>
  );
}

function AbilityRow({ server, isUnused }: { server: Server; isUnused: boolean }): ReactNode {
  const change = useServerChange(server.id);
  return (
    <li>
      <div className="item linked">
        <Avatar name={server.title} of="ability" />
        <div className="grow">
          <a className="item-title one-line" dir="auto" href={href("abilities", server.id)}>
            {server.title}
          </a>
          <span className="muted small one-line">
            {(server.status === "error" && server.problem?.error) || summary(server)}
            {isUnused && " · Not ticked for any bot"}
          </span>
        </div>
        <Badge {...STATUS_LABELS[server.status]} />
        {server.scope !== "official" && <EnabledSwitch server={server} change={change} />}
      </div>
      <div className="item-note">
        <ErrorNotice error={change.error} />
      </div>
    </li>
  );
}
