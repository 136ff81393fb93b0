import { ArrowLeft } from "lucide-react";
import { type ReactNode, useEffect, useId, useRef, useState } from "react";
import type { Draft, Input, Server } from "../../api/types";
import { Button } from "../../components/Button";
import { Disclosure } from "../../components/Disclosure";
import { Form } from "../../components/Form";
import { Avatar } from "../../components/parts";
import { type Pair, PairsEditor, toRecord } from "../abilities/editors";
import { USUAL_ACCESS } from "../sandbox/AccessFields";
import { DraftReach, useDraftReach } from "../sandbox/DraftReach";
import { InputFields } from "./InputFields";
import { Launch, Where } from "./Launch";
import { Progress } from "./Progress";
import type { Connect } from "./useConnect";
import type { Filled } from "./useUnfinishedServer";

interface Props {
  draft: Draft;
  /** False while the text has changed and this draft has yet to follow. */
  isCurrent: boolean;
  /** In place of the title's first letter. */
  picture?: ReactNode;
  /** What it is for, and what to do first. */
  introduction?: ReactNode;
  /** Fields in place of the draft's, and the first of them that still needs filling in. */
  ownForm?: { fields: ReactNode; missing?: { label: string } };
  connect: Connect;
  onConnect: (filled: Filled) => void;
  onDiscard: () => void;
  onKeep?: () => void;
  onBack?: () => void;
}

/** Tells apart inputs of one label, and finds an input again after the text around it is edited. */
function keyOf(input: Input, inputs: Input[]): string {
  return `${input.label}/${inputs.filter(({ label }) => label === input.label).indexOf(input)}`;
}

export function Preview(props: Props): ReactNode {
  const { draft, isCurrent, picture, introduction, ownForm, connect, onConnect, onDiscard, onKeep, onBack } = props;
  const titleId = useId();
  const heading = useRef<HTMLHeadingElement>(null);
  const [values, setValues] = useState<Record<string, string>>({});
  const [extras, setExtras] = useState<Pair[]>([]);
  // A repair changes the stored server, which stands in for the form until the form is changed too.
  const [repair, setRepair] = useState<{ server: Server; form: string }>();
  const { state } = connect.attempt;
  const needsRuntime = connect.attempt.state === "failed" && connect.attempt.problem.repair?.kind === "install_runtime";
  const settings = draft.transport === "stdio" ? "env" : "headers";

  // A repair can change the stored server's access, and the form must not then show or send the old one.
  const [access, setAccess] = useState({ ...USUAL_ACCESS, ...draft.access });
  const storedAccess = "server" in connect.attempt ? connect.attempt.server?.access : undefined;
  const [seenAccess, setSeenAccess] = useState(storedAccess);
  if (storedAccess && storedAccess !== seenAccess) {
    setSeenAccess(storedAccess);
    setAccess(storedAccess);
  }

  // The text may be edited, or another pasted, under the same name.
  const limits = JSON.stringify([draft.access, draft.asks_for]);
  const [seenLimits, setSeenLimits] = useState(limits);
  const [cwd, setCwd] = useState("");
  if (limits !== seenLimits) {
    setSeenLimits(limits);
    setAccess({ ...USUAL_ACCESS, ...draft.access });
    setCwd("");
  }

  const wasChosen = onBack !== undefined;
  useEffect(() => {
    if (wasChosen) heading.current?.focus();
  }, [wasChosen]);

  const inputs = draft.inputs.map((input) => ({ ...input, value: (values[keyOf(input, draft.inputs)] ?? "").trim() }));
  const missing = ownForm ? ownForm.missing : inputs.find((input) => input.required && input.value === "");
  const filled = { ...draft, [settings]: { ...draft[settings], ...toRecord(extras) }, inputs };
  const reach = useDraftReach(filled, { access, cwd });
  // Connect comes with what the server would reach, which must be seen first and would push the button down.
  const [hasReach, setHasReach] = useState(false);
  if (!hasReach && !reach.isLoading) setHasReach(true);
  const canAct = state === "failed" || (state === "idle" && hasReach);
  const form = JSON.stringify(filled);
  const repaired = repair?.form === form ? repair.server : undefined;
  const repairing: Connect = {
    ...connect,
    start: (prepare) =>
      connect.start(async () => {
        const server = await prepare();
        setRepair({ server, form });
        return server;
      }),
  };

  function submit(): void {
    if (missing || !isCurrent || state === "working") return;
    // The Connect button is about to go, and the keyboard needs somewhere to carry on from.
    heading.current?.focus({ preventScroll: true });
    if (repaired && !ownForm) connect.start(() => repaired);
    else onConnect({ ...filled, access, cwd });
  }

  return (
    <section className="panel padded raised stack" aria-labelledby={titleId}>
      <div className="row loose">
        {picture ?? <Avatar name={draft.title} of="ability" />}
        <div className="grow">
          <div className="row preview-title">
            <h2 id={titleId} ref={heading} tabIndex={-1} className="grow" aria-live="polite">
              <bdi>{draft.title}</bdi>
            </h2>
            {onBack && (
              <Button variant="quiet" icon={ArrowLeft} onPress={onBack}>
                Choose another
              </Button>
            )}
          </div>
          <Where transport={draft.transport} warns />
        </div>
      </div>
      {introduction}
      <Launch launch={repaired ? { ...repaired, inputs: [] } : draft} />
      <Form className="stack" onSubmit={submit}>
        <fieldset className="stack" disabled={state === "working"}>
          {ownForm?.fields ?? (
            <InputFields
              inputs={draft.inputs}
              valueOf={(input) => values[keyOf(input, draft.inputs)] ?? ""}
              onChange={(input, value) => setValues({ ...values, [keyOf(input, draft.inputs)]: value })}
            />
          )}
          <div className="stack snug">
            {draft.transport === "stdio" && (
              <DraftReach
                query={reach}
                asked={draft.asks_for}
                getsChosen={ownForm !== undefined && inputs.length > 0}
                access={access}
                cwd={cwd}
                onChange={(chosen) => {
                  setAccess(chosen.access);
                  setCwd(chosen.cwd);
                  setRepair(undefined);
                }}
              />
            )}
            {!ownForm && (
              <Disclosure label="More settings">
                <PairsEditor of={settings} pairs={extras} onChange={setExtras} />
              </Disclosure>
            )}
          </div>
        </fieldset>
        {state === "failed" && <Progress connect={repairing} transport={draft.transport} />}
        {canAct && (
          <div className="row wrap">
            <Button
              type="submit"
              variant={needsRuntime ? "plain" : "primary"}
              isDisabled={missing !== undefined || !isCurrent}
            >
              {state === "failed" ? "Try again" : "Connect"}
            </Button>
            {onKeep && <Button onPress={onKeep}>Keep for later</Button>}
            <Button variant="quiet" onPress={onDiscard}>
              Discard
            </Button>
            {missing && <p className="grow muted small waiting-for">Fill in “{missing.label}” first.</p>}
          </div>
        )}
      </Form>
      {/* Signing in has forms of its own, which cannot sit inside the one above. */}
      {state !== "failed" && <Progress connect={connect} transport={draft.transport} />}
    </section>
  );
}
