import { memo, type ReactNode, useDeferredValue } from "react";
import { SearchBox, Select } from "../../components/fields";
import { useBots, useServers } from "../undo/deletions";
import { CALL_LABELS } from "./CallRow";

export const NO_CHOICES = { search: "", bot_id: "", server: "", status: "" };
type Choices = typeof NO_CHOICES;

interface Props {
  choices: Choices;
  onChange: (update: (choices: Choices) => Choices) => void;
  /** A thousand abilities take a while to draw, so their menu is filled only after the calls have shown. */
  areCallsShown: boolean;
}

export function Filters({ choices, onChange, areCallsShown }: Props): ReactNode {
  const { search, ...others } = choices;
  const hasAbilities = useDeferredValue(areCallsShown, false);
  return (
    <div className="activity-filters" role="search">
      <SearchBox
        label="Search activity"
        value={search}
        onChange={(next) => onChange((now) => ({ ...now, search: next }))}
      />
      <Menus {...others} hasAbilities={hasAbilities} onChange={onChange} />
    </div>
  );
}

type MenusProps = Omit<Choices, "search"> & Pick<Props, "onChange"> & { hasAbilities: boolean };

/** Apart from the search, so that the menus are not drawn again for each letter typed. */
const Menus = memo(function Menus({ onChange, hasAbilities, ...choices }: MenusProps): ReactNode {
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
          ...(hasAbilities ? servers : []).map((server) => ({ value: server.name, label: server.title })),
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
