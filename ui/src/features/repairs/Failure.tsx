import { useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { statusQuery } from "../../api/queries";
import type { Problem, Server } from "../../api/types";
import { Code, CopyButton } from "../../components/Code";
import { Disclosure } from "../../components/Disclosure";
import { Notice, ProblemNotice } from "../../components/Notice";
import { useOutput } from "../abilities/useOutput";
import { launchWords } from "../abilities/wording";
import type { Connect } from "../connect/useConnect";
import { RepairButton } from "./RepairButton";

interface Props {
  problem: Problem;
  /** Left out when the server could not even be stored. */
  server?: Server;
  printed?: string;
  connect: Connect;
}

/** All of it comes from the API, and so is masked already. What the person typed is never used. */
function details(problem: Problem, server: Server, printed: string, version: string): string {
  const lines = [`${problem.error} (${problem.code})`, ...problem.hints, "", launchWords(server).join(" ")];
  return [...lines, `Kitbag ${version}`, ...(printed ? ["", "It printed:", printed] : [])].join("\n");
}

/** Why a server failed, the button that repairs it, and what it printed. */
export function Failure({ problem, server, printed = "", connect }: Props): ReactNode {
  const version = useQuery(statusQuery).data?.version ?? "";
  const { repair } = problem;
  const action = repair && server && <RepairButton repair={repair} server={server} retry={connect.start} />;
  // On a new computer this is an ordinary step, and nothing has gone wrong.
  if (repair?.kind === "install_runtime") {
    return (
      <Notice tone="info" title={problem.error} action={action}>
        {problem.hints.map((hint) => (
          <p key={hint}>{hint}</p>
        ))}
      </Notice>
    );
  }
  const copy = server && (
    <div className="row">
      <CopyButton text={details(problem, server, printed, version)}>Copy details</CopyButton>
    </div>
  );
  return (
    <>
      <ProblemNotice problem={problem} action={action} />
      {printed ? (
        <Disclosure label="What it printed" startsOpen={!repair}>
          <Code label="What it printed">{printed}</Code>
          {copy}
        </Disclosure>
      ) : (
        copy
      )}
    </>
  );
}

/** A failure that happened earlier, such as during a bot's call. */
export function LastFailure(props: Required<Omit<Props, "printed">>): ReactNode {
  return <Failure {...props} printed={useOutput(props.server)} />;
}
