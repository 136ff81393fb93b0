import "./App.css";

import { Activity as KeptAlive, type ReactNode } from "react";
import { streamLost } from "../api/events";
import { token } from "../api/session";
import { CrashGuard } from "../components/CrashGuard";
import { Notice } from "../components/Notice";
import { AbilitiesPage } from "../features/abilities/AbilitiesPage";
import { BundleDrop } from "../features/bundles/BundleDrop";
import { UndoToasts } from "../features/undo/UndoToasts";
import { deferred } from "../lib/deferred";
import { useStore } from "../lib/store";
import { Crashed } from "./Crashed";
import { Locked } from "./Locked";
import { useRoute } from "./route";
import { Sidebar } from "./Sidebar";

const AbilityPage = deferred(async () => (await import("../features/abilities/AbilityPage")).AbilityPage);
const ActivityPage = deferred(async () => (await import("../features/activity/ActivityPage")).ActivityPage);
const BotPage = deferred(async () => (await import("../features/bots/BotPage")).BotPage);
const BotsPage = deferred(async () => (await import("../features/bots/BotsPage")).BotsPage);
const SettingsPage = deferred(async () => (await import("../features/settings/SettingsPage")).SettingsPage);

export function App(): ReactNode {
  return <CrashGuard instead={<Crashed />}>{useStore(token) === null ? <Locked /> : <Screens />}</CrashGuard>;
}

function Screens(): ReactNode {
  const { screen, id } = useRoute();
  const lost = useStore(streamLost);
  return (
    <>
      <Sidebar current={screen} />
      <main className="screen">
        {/* First, so that Undo is one Shift+Tab from the heading that has the focus after a deletion. */}
        <div className="toasts" aria-live="polite">
          {lost && <Notice tone="warning" title="Kitbag is not running. This page carries on when it is back." />}
          <UndoToasts />
        </div>
        {/* A half-filled form, or a Connect under way, survives a look at another screen. */}
        <KeptAlive mode={screen === "abilities" && id === null ? "visible" : "hidden"}>
          <AbilitiesPage />
        </KeptAlive>
        {screen === "abilities" && id !== null && <AbilityPage key={id} id={id} />}
        {screen === "bots" && (id === null ? <BotsPage /> : <BotPage key={id} id={id} />)}
        {screen === "activity" && <ActivityPage />}
        {screen === "settings" && <SettingsPage />}
      </main>
      <BundleDrop />
    </>
  );
}
