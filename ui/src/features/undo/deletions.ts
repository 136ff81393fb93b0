// A deletion only hides its subject at first. Kitbag carries it out later, even if this page has closed by then.

import { useQuery, type UseQueryResult } from "@tanstack/react-query";
import { useCallback } from "react";
import { answer, api, byId, problemOf } from "../../api/client";
import { botsQuery, refresh, serversQuery } from "../../api/queries";
import type { Bot, ConversationSummary, Problem, Server } from "../../api/types";
import { createStore, useStore } from "../../lib/store";

export const UNDO_MS = 10_000;

interface Subject {
  topic: "servers" | "bots" | "conversations";
  id: string;
  name: string;
}

export interface Deletion {
  subject: Subject;
  /** Settles once Kitbag has been told. */
  asked: Promise<unknown>;
  state: "undoable" | "settling" | Problem;
}

export const deletions = createStore<Deletion[]>([]);

function setState(subject: Subject, state: Deletion["state"]): void {
  deletions.set(deletions.get().map((deletion) => (deletion.subject === subject ? { ...deletion, state } : deletion)));
}

export function forget(subject: Subject): void {
  deletions.set(deletions.get().filter((deletion) => deletion.subject !== subject));
}

function tell(
  route: "/api/deletions" | `/api/deletions/${"undo" | "finish"}`,
  { topic, id }: Subject,
): Promise<unknown> {
  return api.POST(route, { body: { from: topic, id }, keepalive: true });
}

function report(subject: Subject, outcome: string, error: unknown): void {
  const problem = problemOf(error);
  setState(subject, { ...problem, error: `${subject.name} ${outcome}. ${problem.error}` });
}

async function settle(subject: Subject, way: "undo" | "finish"): Promise<void> {
  const deletion = deletions.get().find((other) => other.subject === subject && other.state === "undoable");
  if (!deletion) return;
  setState(subject, "settling");
  try {
    await deletion.asked;
    await tell(`/api/deletions/${way}`, subject);
    await refresh(subject.topic);
    forget(subject);
  } catch (error) {
    if (way === "undo") report(subject, "could not be brought back", error);
    // Kitbag has quit, and finished the deletion as it did.
    else if (problemOf(error).code === "unreachable") forget(subject);
    else report(subject, "was not deleted", error);
  }
}

export function undo(subject: Subject): void {
  void settle(subject, "undo");
}

export function deleteSoon(subject: Subject): void {
  const asked = tell("/api/deletions", subject);
  deletions.set([...deletions.get(), { subject, asked, state: "undoable" }]);
  asked.catch((error: unknown) => report(subject, "was not deleted", error));
  setTimeout(() => void settle(subject, "finish"), UNDO_MS);
}

function useSurvivors<T extends { id: string }>(topic: Subject["topic"]): (items: T[]) => T[] {
  const all = useStore(deletions);
  return useCallback(
    (items) => {
      const hidden = all.filter(({ subject, state }) => subject.topic === topic && typeof state === "string");
      return items.filter((item) => !hidden.some(({ subject }) => subject.id === item.id));
    },
    [all, topic],
  );
}

/** The servers that the person has not just deleted. */
export function useServers(): UseQueryResult<Server[]> {
  return useQuery({ ...serversQuery, select: useSurvivors<Server>("servers") });
}

/** The bots that the person has not just deleted. */
export function useBots(): UseQueryResult<Bot[]> {
  return useQuery({ ...botsQuery, select: useSurvivors<Bot>("bots") });
}

/** A bot's conversations that the person has not just deleted, newest first. */
export function useConversations(botId: string): UseQueryResult<ConversationSummary[]> {
  return useQuery({
    queryKey: ["conversations", botId],
    queryFn: () => answer(api.GET("/api/bots/{id}/conversations", byId(botId))),
    select: useSurvivors<ConversationSummary>("conversations"),
  });
}
