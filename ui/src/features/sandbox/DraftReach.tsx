import { keepPreviousData, useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { answer, api } from "../../api/client";
import type { Access, Draft, Input } from "../../api/types";
import { Disclosure } from "../../components/Disclosure";
import { ErrorNotice } from "../../components/Notice";
import { FullAccessChoice, LimitFields } from "./AccessFields";
import { AskedAccess, type Grants } from "./AskedAccess";
import { ReachSummary } from "./Reach";

interface Props extends Grants {
  draft: Draft;
  inputs: (Input & { value: string })[];
  /** Whether it has fields of its own, whose values are not among `inputs`. */
  getsChosen: boolean;
  onChange: (grants: Grants) => void;
}

/** In a preview: what the server would reach with the form as it now stands. */
export function DraftReach({ draft, inputs, getsChosen, access, cwd, onChange }: Props): ReactNode {
  const { command, args, env, asks_for: asked } = draft;
  const fields = { access, onChange: (chosen: Access) => onChange({ access: chosen, cwd }) };
  const body = { command: command ?? "", args, env, inputs, access, cwd };
  const { data: reach, error } = useQuery({
    queryKey: ["reach", body],
    queryFn: () => answer(api.POST("/api/mcp/reach", { body })),
    placeholderData: keepPreviousData,
    gcTime: 0,
  });
  const asks = asked && <AskedAccess asked={asked} access={access} cwd={cwd} onChange={onChange} />;
  // A folder that was ticked may be the reason, so it has to stay there to be unticked.
  if (!reach) {
    return (
      <div className="stack snug">
        <ErrorNotice error={error} />
        {error && asks}
      </div>
    );
  }
  const isChoiceDue = reach.needs_full_access !== null || asked?.full === true;
  return (
    <div className="stack snug">
      <ReachSummary reach={reach} getsChosen={getsChosen} />
      {asks}
      {isChoiceDue && <FullAccessChoice {...fields} />}
      {(reach.confinement === "sandboxed" || (reach.confinement === "full_access" && !isChoiceDue)) && (
        <Disclosure label="Change what it can reach">
          <div className="stack snug">
            <LimitFields reach={reach} {...fields} />
            {!isChoiceDue && <FullAccessChoice {...fields} />}
          </div>
        </Disclosure>
      )}
    </div>
  );
}
