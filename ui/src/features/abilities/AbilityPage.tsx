import { useQuery } from "@tanstack/react-query";
import { Pencil, SearchX, Trash2 } from "lucide-react";
import { type ReactNode, useState } from "react";
import { answer, api, byId } from "../../api/client";
import type { Server } from "../../api/types";
import { go, href } from "../../app/route";
import { Button } from "../../components/Button";
import { ErrorNotice } from "../../components/Notice";
import { Avatar, Empty, Page, Section } from "../../components/parts";
import { BotTicks } from "../bots/BotTicks";
import { useConnect } from "../connect/useConnect";
import { PackageVersion } from "../runtimes/PackageVersion";
import { ServerReach } from "../sandbox/ServerReach";
import { deleteSoon, useServers } from "../undo/deletions";
import { EditAbility } from "./EditAbility";
import { Health } from "./Health";
import { ToolList } from "./ToolList";
import { TrustReview } from "./TrustReview";
import { summary } from "./wording";

const BACK = { href: href("abilities"), label: "Abilities" };

export function AbilityPage({ id }: { id: string }): ReactNode {
  const { data, error, isPending } = useServers();
  const server = data?.find((candidate) => candidate.id === id);
  if (server) return <Ability server={server} />;
  if (isPending) return null;
  return (
    <Page title="Ability" back={BACK}>
      {error ? (
        <ErrorNotice error={error} />
      ) : (
        <Empty
          icon={SearchX}
          title="This ability is gone"
          action={
            <a className="button plain" href={BACK.href}>
              See your abilities
            </a>
          }
        >
          It was deleted, or taken out of your settings file.
        </Empty>
      )}
    </Page>
  );
}

function whyNoTools({ tool_count, status }: Server): string {
  if (tool_count === 0) return "It offers no tools.";
  if (status === "needs_trust") return "Its tools show here once you have approved it.";
  return "Click “Check it works” above, and its tools show here.";
}

function Ability({ server }: { server: Server }): ReactNode {
  const [editing, setEditing] = useState(false);
  const connect = useConnect();
  const tools = useQuery({
    queryKey: ["servers", server.id, "tools"],
    queryFn: () => answer(api.GET("/api/mcp/servers/{id}/tools", byId(server.id))),
  });

  function remove(): void {
    go("abilities");
    deleteSoon({ topic: "servers", id: server.id, name: server.title });
  }

  const isOwn = server.scope !== "official";
  const actions = isOwn && (
    <>
      <Button icon={Pencil} onPress={() => setEditing(true)}>
        Edit
      </Button>
      <Button icon={Trash2} onPress={remove}>
        Delete
      </Button>
    </>
  );
  return (
    <Page
      title={server.title}
      lead={summary(server)}
      back={BACK}
      picture={<Avatar name={server.title} of="ability" />}
      actions={actions}
    >
      {isOwn && server.description && <p dir="auto">{server.description}</p>}
      {server.enabled && server.held_tool_count > 0 && <TrustReview server={server} />}
      {server.status === "needs_trust" ? (
        <TrustReview server={server} />
      ) : (
        isOwn && <Health server={server} connect={connect} />
      )}
      {server.status !== "needs_trust" && <PackageVersion server={server} connect={connect} />}
      <Section title="Bots that can use it">
        <BotTicks server={server} />
      </Section>
      {isOwn && server.transport === "stdio" && <ServerReach server={server} />}
      <Section title="Tools">
        <ErrorNotice error={tools.error} />
        {tools.data?.length === 0 && <p className="muted">{whyNoTools(server)}</p>}
        {tools.data && tools.data.length > 0 && <ToolList tools={tools.data} />}
      </Section>
      {editing && <EditAbility server={server} onSaved={connect.reset} onClose={() => setEditing(false)} />}
    </Page>
  );
}
