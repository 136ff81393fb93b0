import { useQuery } from "@tanstack/react-query";
import { LoaderCircle, MessageCircle } from "lucide-react";
import type { ReactNode } from "react";
import { cardsQuery } from "../../api/queries";
import type { Bot, Server, Turn } from "../../api/types";
import { Button } from "../../components/Button";
import { Empty } from "../../components/parts";
import { InlineCard } from "../cards/InlineCard";
import { Suggestion } from "../cards/Suggestion";
import { useSuggestions } from "../cards/suggestions";
import { isUrgent } from "../cards/wording";
import { useConnect } from "../connect/useConnect";
import { SignInPrompt } from "../signin/SignInPrompt";
import { useServers } from "../undo/deletions";
import { Setback } from "./Setback";
import { Turns } from "./Turns";
import { useFollowing } from "./useFollowing";

const OPENERS = ["What can you do?", "Add the Playwright server so you can drive a browser"];

interface Props {
  bot: Bot;
  conversationId: string | null;
  /** Undefined while they load. */
  turns?: Turn[];
  onSend: (text: string) => void;
  onCardAnswered: () => void;
  children: ReactNode;
}

/** The turns so far, then whatever waits for the person. */
export function Transcript({ bot, conversationId, turns, onSend, onCardAnswered, children }: Props): ReactNode {
  const isHere = (card: { conversation_id: string | null }): boolean =>
    conversationId !== null && card.conversation_id === conversationId;
  const cards = (useQuery(cardsQuery).data ?? []).filter(isUrgent).filter(isHere);
  const suggestions = useSuggestions().filter(({ card }) => isHere(card));
  const signedOut = (useServers().data ?? []).filter(
    ({ id, status }) => status === "needs_sign_in" && bot.server_ids.includes(id),
  );
  const last = turns?.at(-1);

  const isWorking = last?.ending === "running" && cards.every(({ kind }) => kind === "project_trust");
  const scrolling = useFollowing(`${last?.position} ${Boolean(children)}`, cards[0]?.id);

  return (
    <div {...scrolling} className="transcript" role="region" aria-label="Conversation" tabIndex={0}>
      <div className="transcript-content">
        {turns?.length === 0 && !children && <Welcome onSend={onSend} />}
        {turns && <Turns conversationId={conversationId} turns={turns} isWorking={isWorking} />}
        {isWorking && (
          <p className="row muted small">
            <LoaderCircle className="spin" />
            Working…
          </p>
        )}
        {last && <Setback bot={bot} turn={last} onSend={onSend} />}
        {suggestions.map((suggestion) => (
          <Suggestion key={suggestion.card.id} {...suggestion} />
        ))}
        {signedOut.map((server) => (
          <SignInNeeded key={server.id} server={server} />
        ))}
        {cards.map((card) => (
          <InlineCard key={card.id} card={card} onAnswered={onCardAnswered} />
        ))}
        {children}
      </div>
    </div>
  );
}

function Welcome({ onSend }: { onSend: (text: string) => void }): ReactNode {
  const openers = (
    <div className="row wrap openers">
      {OPENERS.map((opener) => (
        <Button key={opener} onPress={() => onSend(opener)}>
          {opener}
        </Button>
      ))}
    </div>
  );
  return (
    <Empty icon={MessageCircle} title="What would you like to do?" action={openers}>
      It can use the tools that you have ticked, and ask for new abilities. Nothing is added until you approve it.
    </Empty>
  );
}

function SignInNeeded({ server }: { server: Server }): ReactNode {
  const connect = useConnect();
  const { attempt } = connect;
  if (attempt.state === "working") return null;
  return (
    <SignInPrompt
      server={server}
      again={server.tool_count !== null}
      connect={connect}
      rejectedToken={attempt.state === "needs_sign_in" ? attempt.rejectedToken : undefined}
    />
  );
}
