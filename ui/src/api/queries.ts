// What the screens read. Each key starts with a topic, and is fetched again when that topic changes.

import { QueryClient, queryOptions } from "@tanstack/react-query";
import { compareNames } from "../lib/format";
import { answer, api } from "./client";
import type { Server } from "./types";

export const TOPICS = ["servers", "bots", "cards", "activity", "status", "conversations", "turns"] as const;
export type Topic = (typeof TOPICS)[number];

// Kitbag is on this computer, so being offline must pause nothing.
export const queryClient = new QueryClient({
  defaultOptions: {
    queries: { networkMode: "always", retry: false, refetchOnWindowFocus: false },
    mutations: { networkMode: "always" },
  },
});

const running = new Map<Topic, Promise<void>>();
const queued = new Map<Topic, Promise<void>>();

/** Resolves once the screens show the topic as it is now. A burst of changes shares one more fetch. */
export function refresh(topic: Topic): Promise<void> {
  const round =
    queued.get(topic) ??
    Promise.resolve(running.get(topic)).then(async () => {
      queued.delete(topic);
      running.set(topic, round);
      // A first fetch that is under way may have been answered before the change.
      await queryClient.cancelQueries({ queryKey: [topic] });
      await queryClient.invalidateQueries({ queryKey: [topic] });
    });
  queued.set(topic, round);
  return round;
}

export const statusQuery = queryOptions({ queryKey: ["status"], queryFn: () => answer(api.GET("/api/status")) });

/** By title, with Kitbag's own last. */
function compareServers(a: Server, b: Server): number {
  return Number(a.scope === "official") - Number(b.scope === "official") || compareNames(a.title, b.title);
}

export const serversQuery = queryOptions({
  queryKey: ["servers"],
  queryFn: async () => (await answer(api.GET("/api/mcp/servers"))).sort(compareServers),
});

export const tilesQuery = queryOptions({
  queryKey: ["tiles"],
  queryFn: () => answer(api.GET("/api/mcp/tiles")),
  staleTime: Infinity,
});

export const botsQuery = queryOptions({ queryKey: ["bots"], queryFn: () => answer(api.GET("/api/bots")) });

export const cardsQuery = queryOptions({ queryKey: ["cards"], queryFn: () => answer(api.GET("/api/approvals")) });
