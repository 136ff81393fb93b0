import { useQuery } from "@tanstack/react-query";
import { Download, Link2 } from "lucide-react";
import { type ReactNode, useState } from "react";
import { Button } from "../../components/Button";
import { Disclosure } from "../../components/Disclosure";
import { ErrorNotice } from "../../components/Notice";
import { Avatar, Section } from "../../components/parts";
import { count } from "../../lib/format";
import { ImportDialog } from "./ImportDialog";
import { LinkDialog } from "./linkDialogs";
import { type App, appsQuery } from "./queries";

/** The apps that are not linked yet. Those that were not found are one click away. */
export function AppList(): ReactNode {
  const { data, error } = useQuery(appsQuery);
  const [open, setOpen] = useState<{ dialog: "link" | "import"; app: App } | null>(null);
  const close = (): void => setOpen(null);
  const unlinked = data?.filter(({ state }) => state !== "linked") ?? [];
  const found = unlinked.filter((app) => app.found);
  const others = unlinked.filter((app) => !app.found);

  const list = (apps: App[]): ReactNode => (
    <ul className="panel list">
      {apps.map((app) => (
        <AppRow key={app.id} app={app} onOpen={(dialog) => setOpen({ dialog, app })} />
      ))}
    </ul>
  );
  return (
    <>
      <ErrorNotice error={error} />
      {unlinked.length > 0 && (
        <Section
          title="Link an app"
          lead={
            found.length > 0
              ? "A linked app becomes a bot, and gets the abilities that you tick for it."
              : "Kitbag found none to link. Install one, such as Claude Desktop or Cursor, and it shows here."
          }
        >
          {found.length > 0 && list(found)}
          {others.length > 0 && (
            <Disclosure label="Apps that were not found on this computer">{list(others)}</Disclosure>
          )}
        </Section>
      )}
      {open?.dialog === "link" && <LinkDialog app={open.app} onClose={close} />}
      {open?.dialog === "import" && <ImportDialog app={open.app} onClose={close} />}
    </>
  );
}

function describe({ found, problem, state, own_servers }: App): string {
  if (problem) return problem.error;
  if (state === "broken") return "Its link no longer works";
  if (own_servers.length > 0) return `Has ${count(own_servers.length, "ability", "abilities")} of its own`;
  return found ? "On this computer" : "Not found";
}

function AppRow({ app, onOpen }: { app: App; onOpen: (dialog: "link" | "import") => void }): ReactNode {
  return (
    <li className="item">
      <Avatar name={app.title} of="bot" />
      <div className="grow">
        <span className="item-title one-line">{app.title}</span>
        <span className="muted small one-line">{describe(app)}</span>
      </div>
      {app.own_servers.length > 0 && (
        <Button
          variant="quiet"
          icon={Download}
          aria-label={`Import from ${app.title}`}
          onPress={() => onOpen("import")}
        >
          Import
        </Button>
      )}
      <Button icon={Link2} aria-label={`Link ${app.title}`} onPress={() => onOpen("link")}>
        Link
      </Button>
    </li>
  );
}
