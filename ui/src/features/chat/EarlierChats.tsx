import { MessageCircle, Trash2 } from "lucide-react";
import type { ReactNode } from "react";
import type { ConversationSummary } from "../../api/types";
import { href } from "../../app/route";
import { Button } from "../../components/Button";
import { Dialog } from "../../components/Dialog";
import { LongList } from "../../components/LongList";
import { ErrorNotice } from "../../components/Notice";
import { Badge, Empty } from "../../components/parts";
import { moment } from "../../lib/format";
import { deleteSoon, useConversations } from "../undo/deletions";
import { NEW_CHAT, openChat } from "./navigation";

export function EarlierChats({
  botId,
  current,
  onClose,
}: {
  botId: string;
  current: string | null;
  onClose: () => void;
}): ReactNode {
  const { data: chats, error } = useConversations(botId);

  function remove({ id, title }: ConversationSummary): void {
    if (id === current) openChat(botId, NEW_CHAT);
    deleteSoon({ topic: "conversations", id, name: title });
    // Undo lies behind the dialog.
    onClose();
  }

  return (
    <Dialog title="Chats" onClose={onClose}>
      <div className="dialog-body">
        <ErrorNotice error={error} />
        {chats?.length === 0 && (
          <Empty icon={MessageCircle} title="No chats yet">
            Each chat with this bot is kept here, on this computer.
          </Empty>
        )}
        {chats && chats.length > 0 && (
          <LongList items={chats} noun="chats" textOf={(chat) => chat.title}>
            {(chat) => (
              <li key={chat.id} className="item linked">
                <div className="grow">
                  <a
                    className="item-title one-line"
                    dir="auto"
                    href={href("bots", botId, { chat: chat.id })}
                    aria-current={chat.id === current}
                    onClick={onClose}
                  >
                    {chat.title}
                  </a>
                  <span className="muted small">{moment(chat.updated_at)}</span>
                </div>
                {chat.running && <Badge tone="good" text="Working" />}
                <Button
                  variant="quiet"
                  icon={Trash2}
                  aria-label={`Delete ${chat.title}`}
                  onPress={() => remove(chat)}
                />
              </li>
            )}
          </LongList>
        )}
      </div>
    </Dialog>
  );
}
