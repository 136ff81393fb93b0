import type { ReactNode } from "react";
import type { Draft } from "../../api/types";
import { Button } from "../../components/Button";
import { LongList } from "../../components/LongList";
import { Avatar, Badge, Section } from "../../components/parts";
import { launchWords, whereItRuns } from "../abilities/wording";

function way({ transport, command }: Draft): string {
  return transport === "http" ? "online" : `with ${command?.split(/[/\\]/).at(-1)}`;
}

/** A text can offer one ability in several ways, which come easiest first. */
export function DraftChooser({ drafts, onChoose }: { drafts: Draft[]; onChoose: (name: string) => void }): ReactNode {
  const isOneAbility = drafts.every(({ title }) => title === drafts[0]?.title);
  const title = isOneAbility
    ? `There are ${drafts.length} ways to add this`
    : `This text has ${drafts.length} abilities`;
  return (
    <Section title={title} lead="Which one do you want?">
      <LongList items={drafts} noun="abilities in this text" textOf={(draft) => draft.title}>
        {(draft) => {
          const ways = drafts.filter(({ title }) => title === draft.title);
          const label = ways.length > 1 ? `${draft.title}, ${way(draft)}` : draft.title;
          return (
            <li key={draft.name} className="item">
              <Avatar name={draft.title} of="ability" />
              <div className="grow">
                <span className="item-title one-line" dir="auto">
                  {label}
                </span>
                <span className="muted small one-line">
                  {whereItRuns(draft)} · {launchWords(draft).join(" ")}
                </span>
              </div>
              {ways.length > 1 && ways[0] === draft && <Badge tone="good" text="Easiest" />}
              <Button aria-label={`Choose ${label}`} onPress={() => onChoose(draft.name)}>
                Choose
              </Button>
            </li>
          );
        }}
      </LongList>
    </Section>
  );
}
