import { useMutation } from "@tanstack/react-query";
import { memo, type ReactNode } from "react";
import { api, byId } from "../../api/client";
import type { Call } from "../../api/types";
import { Arguments } from "../../components/Arguments";
import { Button } from "../../components/Button";
import { Code } from "../../components/Code";
import { Disclosure } from "../../components/Disclosure";
import { Exact } from "../../components/Exact";
import { ErrorNotice, Notice } from "../../components/Notice";
import { Badge, type Label } from "../../components/parts";
import { duration, inWords, moment } from "../../lib/format";
import { useServerTitle } from "../abilities/useServerTitle";

const GLIMPSE_LENGTH = 120;

export const CALL_LABELS: Record<Call["status"], Label> = {
  ok: { tone: "good", text: "Done" },
  error: { tone: "danger", text: "Failed" },
  denied: { tone: "info", text: "Denied" },
  cancelled: { tone: "info", text: "Cancelled" },
  running: { tone: "info", text: "Running" },
  interrupted: { tone: "warning", text: "Interrupted" },
};

function labelOf(call: Call, missed: boolean): Label {
  if (missed) return { tone: "warning", text: "Missed" };
  if (call.waiting) return { tone: "warning", text: "Waiting for you" };
  return CALL_LABELS[call.status];
}

function firstText(value: unknown): string | undefined {
  if (value instanceof Object) return firstText(Object.values(value)[0]);
  return typeof value === "string" ? value : undefined;
}

/** The first argument or, of a list or an object, the text that it opens with. */
function glimpseOf({ fields: [first], arguments: sent }: Call): string | undefined {
  return first && (sent[first.name] instanceof Object ? firstText(sent[first.name]) : first.value);
}

export const CallRow = memo(function CallRow({ call, inChat }: { call: Call; inChat?: boolean }): ReactNode {
  const serverTitle = useServerTitle()(call.server);
  // In a chat, a call is missed only when the person has stopped the reply.
  const missed = call.missed && !inChat;
  const glimpse = glimpseOf(call)?.slice(0, GLIMPSE_LENGTH);
  const heading = (
    <>
      <span className="grow">
        <span className="item-title one-line">
          <Exact>{inWords(call.tool)}</Exact>
        </span>
        <span className="muted small one-line">
          {!inChat && (
            <>
              <bdi>{call.bot_name}</bdi> ·{" "}
            </>
          )}
          <bdi>{serverTitle}</bdi>
          {glimpse && (
            <>
              {" "}
              · <Exact>{glimpse}</Exact>
            </>
          )}
        </span>
      </span>
      <Badge {...labelOf(call, missed)} />
      {!inChat && <span className="muted small figures">{moment(call.started_at)}</span>}
    </>
  );
  return (
    <li>
      {/* The key opens a row that turns into a missed one, so that the person sees what they would allow. */}
      <Disclosure key={String(missed)} look="row" label={heading} startsOpen={missed}>
        <div className="field">
          <span className="field-label">{missed ? "It wanted to send" : "Sent"}</span>
          <Arguments call={call} />
        </div>
        {missed ? <AllowNextTime call={call} /> : <Result call={call} />}
      </Disclosure>
    </li>
  );
});

function Result({ call }: { call: Call }): ReactNode {
  return (
    <div className="field">
      {call.result && (
        <>
          <span className="field-label">Came back</span>
          <Code label="Came back">
            <Exact>{call.result}</Exact>
          </Code>
        </>
      )}
      <p className="muted small">
        <Exact>{call.name}</Exact> · {moment(call.started_at)}
        {call.duration_ms != null && ` · took ${duration(call.duration_ms)}`}
      </p>
    </div>
  );
}

function AllowNextTime({ call }: { call: Call }): ReactNode {
  const allow = useMutation({ mutationFn: () => api.POST("/api/activity/{id}/allow-next", byId(call.id)) });
  if (allow.isSuccess)
    return <Notice tone="good" title="Ask the bot to try again. This same call will run once without asking." />;
  const button = (
    <Button isPending={allow.isPending} onPress={() => allow.mutate()}>
      Allow next time
    </Button>
  );
  return (
    <>
      <Notice tone="warning" title="The bot stopped waiting before you answered, so this never ran." action={button} />
      <ErrorNotice error={allow.error} />
    </>
  );
}
