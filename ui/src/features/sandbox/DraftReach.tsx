import { keepPreviousData, useQuery, type UseQueryResult } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { answer, api } from "../../api/client";
import type { Access, Draft, Reach } from "../../api/types";
import { Disclosure } from "../../components/Disclosure";
import { ErrorNotice } from "../../components/Notice";
import { FullAccessChoice, LimitFields } from "./AccessFields";
import { AskedAccess, type Grants } from "./AskedAccess";
import { ReachSummary } from "./Reach";

/** What a local server would reach with the form as it now stands. It is never asked of an online one. */
export function useDraftReach({ transport, command, args, env, inputs }: Draft, grants: Grants): UseQueryResult<Reach> {
  const body = { command: command ?? "", args, env, inputs, ...grants };
  return useQuery({
    queryKey: ["reach", body],
    queryFn: () => answer(api.POST("/api/mcp/reach", { body })),
    enabled: transport === "stdio",
    placeholderData: keepPreviousData,
    gcTime: 0,
  });
}

interface Props extends Grants {
  query: UseQueryResult<Reach>;
  asked: Draft["asks_for"];
  /** Whether it has fields of its own, whose values the query does not know. */
  getsChosen: boolean;
  onChange: (grants: Grants) => void;
}

export function DraftReach({
  query: { data: reach, error },
  asked,
  getsChosen,
  access,
  cwd,
  onChange,
}: Props): ReactNode {
  const fields = { access, onChange: (chosen: Access) => onChange({ access: chosen, cwd }) };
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
