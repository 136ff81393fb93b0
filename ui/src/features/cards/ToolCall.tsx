import type { ReactNode } from "react";
import type { ToolCallCard } from "../../api/types";
import { Arguments } from "../../components/Arguments";
import { Button } from "../../components/Button";
import { Disclosure } from "../../components/Disclosure";
import { Exact } from "../../components/Exact";
import { Notice } from "../../components/Notice";
import { Avatar } from "../../components/parts";
import { count } from "../../lib/format";
import type { Answering } from "./CardBody";
import { Decision } from "./Decision";
import { REASONS } from "./wording";

export function ToolCall({ card, ...answering }: { card: ToolCallCard } & Answering): ReactNode {
  const { canAnswer, send } = answering;
  return (
    <>
      <div className="dialog-body stack" role="group" aria-label="The call" tabIndex={0}>
        <div className="row loose">
          <Avatar name={card.server_title} of="ability" />
          <div className="grow">
            <p className="item-title">
              <Exact>{card.server_title}</Exact>
            </p>
            <code className="muted">
              <Exact>{card.tool}</Exact>
            </code>
          </div>
        </div>
        <Notice tone={card.reason === "always_ask" ? "info" : "warning"} title={REASONS[card.reason]} />
        <div className="field">
          {card.fields.length > 0 && <h3>It will send {count(card.fields.length, "value")}</h3>}
          <Arguments call={card} />
        </div>
        {card.description && (
          <Disclosure label="What its maker says it does">
            <p className="muted prose">
              <Exact>{card.description}</Exact>
            </p>
          </Disclosure>
        )}
      </div>
      <Decision {...answering} explainLabel="Deny with a message">
        <Button isDisabled={!canAnswer} onPress={() => send({ decision: "always_allow" })}>
          Always allow
        </Button>
        <Button variant="primary" isDisabled={!canAnswer} onPress={() => send({ decision: "allow_once" })}>
          Allow once
        </Button>
      </Decision>
    </>
  );
}
