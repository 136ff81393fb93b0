import { type ReactNode, useRef, useState } from "react";
import { flushSync } from "react-dom";
import type { Turn } from "../../api/types";
import { Button } from "../../components/Button";
import { TurnView } from "./TurnView";

/** Drawing Markdown is slow, so a long chat opens on this many of its turns. */
const PAGE = 10;

interface Props {
  conversationId: string | null;
  turns: Turn[];
  isWorking: boolean;
}

export function Turns({ conversationId, turns, isWorking }: Props): ReactNode {
  const log = useRef<HTMLDivElement>(null);
  const [hidden, setHidden] = useState(Math.max(0, turns.length - PAGE));

  function showEarlier(): void {
    const wasFirst = log.current?.firstElementChild;
    // Twice as many each time, so that the start is never many clicks away.
    flushSync(() => setHidden(Math.max(0, hidden - (turns.length - hidden))));
    wasFirst?.scrollIntoView({ block: "center" });
    log.current?.closest<HTMLElement>(".transcript")?.focus({ preventScroll: true });
  }

  return (
    <>
      {hidden > 0 && <Button onPress={showEarlier}>Show earlier messages</Button>}
      <div ref={log} className="turns" role="log" aria-label="Messages" aria-busy={isWorking}>
        {conversationId !== null &&
          turns
            .slice(hidden)
            .map((turn) => <TurnView key={turn.position} turn={turn} conversationId={conversationId} />)}
      </div>
    </>
  );
}
