import { memo, type ReactNode } from "react";
import { SearchBox, Select } from "../../components/fields";
import { useBots, useServers } from "../undo/deletions";
import { CALL_LABELS } from "./CallRow";

export const NO_CHOICES = { search: "", bot_id: "", server: "", status: "" };
type Choices = typeof NO_CHOICES;
type Change = (update: (choices: Choices) => Choices) => void;

export function Filters({ choices, onChange }: { choices: Choices; onChange: Change }): ReactNode {
  const { search, ...others } = choices;
  return (
    <div className="activity-filters" role="search">
      <SearchBox
        label="Search activity"
        value={search}
        onChange={(next) => onChange((now) => ({ ...now, search: next }))}
      />
      <Menus {...others} onChange={onChange} />
    </div>
  );
}

/** Apart from the search, so that a thousand abilities are not drawn again for each letter typed. */
const Menus = memo(function Menus({ onChange, ...choices }: Omit<Choices, "search"> & { onChange: Change }): ReactNode {
  const { data: bots = [] } = useBots();
  const { data: servers = [] } = useServers();
  const bind = (name: keyof typeof choices): { value: string; onChange: (value: string) => void } => ({
    value: choices[name],
    onChange: (value) => onChange((now) => ({ ...now, [name]: value })),
  });
  return (
    <>
      <Select
        label="Bot"
        {...bind("bot_id")}
        options={[{ value: "", label: "All bots" }, ...bots.map((bot) => ({ value: bot.id, label: bot.name }))]}
      />
      <Select
        label="Ability"
        {...bind("server")}
        options={[
          { value: "", label: "All abilities" },
          ...servers.map((server) => ({ value: server.name, label: server.title })),
        ]}
      />
      <Select
        label="Outcome"
        {...bind("status")}
        options={[
          { value: "", label: "All outcomes" },
          ...Object.entries(CALL_LABELS).map(([value, { text }]) => ({ value, label: text })),
        ]}
      />
    </>
  );
});
