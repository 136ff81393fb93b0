import { defineConfig } from "vite";

export default defineConfig({
  build: {
    emptyOutDir: true,
    // One small style sheet, so that the order of its rules does not depend on which screen loads first.
    cssCodeSplit: false,
    rolldownOptions: {
      // "use client" in dependencies means nothing to a page without a React server.
      checks: { moduleLevelDirective: false },
      // Two scripts: what the first screen needs, and all that lib/deferred fetches after it.
      output: { codeSplitting: { groups: [{ name: "first", tags: ["$initial"] }, { name: "rest" }] } },
    },
  },
});
