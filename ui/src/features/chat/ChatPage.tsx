import "./chat.css";

import { useMutation, useQuery } from "@tanstack/react-query";
import { History, SlidersHorizontal, SquarePen } from "lucide-react";
import { type ReactNode, useEffect, useRef, useState } from "react";
import { answer, api, byId } from "../../api/client";
import type { Bot, Model } from "../../api/types";
import { href, useRoute } from "../../app/route";
import { Button } from "../../components/Button";
import { ErrorNotice } from "../../components/Notice";
import { Avatar } from "../../components/parts";
import { modelSummary } from "../models/providers";
import { useConversations } from "../undo/deletions";
import { Composer } from "./Composer";
import { sendMessage, turnsQuery } from "./conversation";
import { EarlierChats } from "./EarlierChats";
import { NEW_CHAT, openChat } from "./navigation";
import { StatusList } from "./StatusList";
import { Transcript } from "./Transcript";

const STATUS_COMMAND = "/mcp";

export function ChatPage({ bot, model }: { bot: Bot; model: Model }): ReactNode {
  const { chat } = useRoute();
  const conversations = useConversations(bot.id);
  const [showsEarlier, setShowsEarlier] = useState(false);

  // Opening a bot carries on where the person left off.
  const latest = conversations.isFetchedAfterMount ? (conversations.data?.[0]?.id ?? NEW_CHAT) : null;
  useEffect(() => {
    if (chat === null && latest !== null) openChat(bot.id, latest);
  }, [bot.id, chat, latest]);

  return (
    <div className="chat">
      <header className="chat-header">
        <Avatar name={bot.name} of="bot" />
        <div className="grow">
          <h1 className="one-line" dir="auto">
            {bot.name}
          </h1>
          <p className="muted small one-line">{modelSummary(model)}</p>
        </div>
        <Button variant="quiet" icon={SquarePen} onPress={() => openChat(bot.id, NEW_CHAT)}>
          New chat
        </Button>
        <Button variant="quiet" icon={History} onPress={() => setShowsEarlier(true)}>
          Chats
        </Button>
        <a className="button quiet" href={href("bots", bot.id, { chat, isSetup: true })}>
          <SlidersHorizontal />
          Set up
        </a>
      </header>
      {chat !== null && <Chat bot={bot} conversationId={chat === NEW_CHAT ? null : chat} />}
      {showsEarlier && <EarlierChats botId={bot.id} current={chat} onClose={() => setShowsEarlier(false)} />}
    </div>
  );
}

function Chat({ bot, conversationId }: { bot: Bot; conversationId: string | null }): ReactNode {
  const [showsStatus, setShowsStatus] = useState(false);
  const turns = useQuery({ ...turnsQuery(conversationId ?? NEW_CHAT), enabled: conversationId !== null });
  const send = useMutation({
    async mutationFn(text: string) {
      const id = conversationId ?? (await answer(api.POST("/api/bots/{id}/conversations", byId(bot.id)))).id;
      if (id !== conversationId) openChat(bot.id, id);
      await sendMessage(bot.id, id, text);
    },
  });
  const stop = useMutation({ mutationFn: (id: string) => api.POST("/api/conversations/{id}/stop", byId(id)) });
  const isRunning = turns.data?.at(-1)?.ending === "running";

  const box = useRef<HTMLTextAreaElement>(null);
  useEffect(() => {
    box.current?.focus();
  }, [conversationId]);

  /** Says whether the text was taken. */
  async function submit(text: string): Promise<boolean> {
    setShowsStatus(text === STATUS_COMMAND);
    if (text === STATUS_COMMAND) return true;
    if (isRunning || send.isPending) return false;
    return send.mutateAsync(text).then(
      () => true,
      () => false,
    );
  }

  return (
    <>
      <Transcript
        key={conversationId}
        bot={bot}
        conversationId={conversationId}
        turns={conversationId === null ? [] : turns.data}
        onSend={(text) => void submit(text)}
        onCardAnswered={() => box.current?.focus()}
      >
        {showsStatus && <StatusList bot={bot} onClose={() => setShowsStatus(false)} />}
      </Transcript>
      <div className="chat-foot stack snug">
        <ErrorNotice error={send.error ?? stop.error ?? turns.error} />
        <Composer
          bot={bot}
          box={box}
          onSubmit={submit}
          onStop={isRunning && conversationId !== null ? () => stop.mutate(conversationId) : undefined}
        />
      </div>
    </>
  );
}
