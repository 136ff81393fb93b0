import "./styles/theme.css";
import "./styles/base.css";
import "./styles/layout.css";

import { QueryClientProvider } from "@tanstack/react-query";
import { StrictMode } from "react";
import { createRoot } from "react-dom/client";
import { followEvents } from "./api/events";
import { queryClient, serversQuery, tilesQuery } from "./api/queries";
import { enter } from "./api/session";
import { App } from "./app/App";
import { loadDeferred } from "./lib/deferred";
import { catchLostFocus } from "./lib/focus";

await enter();
// Asked for now, so that Kitbag answers while the page draws.
const firstScreen = Promise.all([queryClient.prefetchQuery(tilesQuery), queryClient.prefetchQuery(serversQuery)]);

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
requestAnimationFrame(() => setTimeout(loadDeferred));
void followEvents();
