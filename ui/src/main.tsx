import "./styles/theme.css";
import "./styles/base.css";
import "./styles/layout.css";

import { QueryClientProvider } from "@tanstack/react-query";
import { StrictMode } from "react";
import { createRoot } from "react-dom/client";
import { followEvents } from "./api/events";
import { botsQuery, queryClient, serversQuery, tilesQuery } from "./api/queries";
import { enter } from "./api/session";
import { App } from "./app/App";
import { loadDeferred } from "./lib/deferred";
import { catchLostFocus } from "./lib/focus";
import { sleep } from "./lib/time";

/** One drawing with its data is quicker than two. Past this, the page draws without. */
const WAIT_FOR_DATA_MS = 150;

await enter();
const firstScreen = Promise.all([
  queryClient.prefetchQuery(tilesQuery),
  queryClient.prefetchQuery(serversQuery),
  queryClient.prefetchQuery(botsQuery),
]);
await Promise.race([firstScreen, sleep(WAIT_FOR_DATA_MS)]);

const root = document.getElementById("root");
if (root) {
  createRoot(root).render(
    <StrictMode>
      <QueryClientProvider client={queryClient}>
        <App />
      </QueryClientProvider>
    </StrictMode>,
  );
}
catchLostFocus();

// The stream opens by fetching everything again, which would drop the answers that the first screen waits for.
await firstScreen;
void followEvents();
requestAnimationFrame(() => setTimeout(loadDeferred));
