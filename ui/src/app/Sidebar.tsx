import { Bot, History, type LucideIcon, Settings, Sparkles } from "lucide-react";
import type { ReactNode } from "react";
import logo from "../../../icons/icon.svg";
import { deferred } from "../lib/deferred";
import { href, type Screen } from "./route";

const WaitingCards = deferred(async () => (await import("../features/cards/WaitingCards")).WaitingCards);
const WaitingSuggestions = deferred(
  async () => (await import("../features/cards/WaitingSuggestions")).WaitingSuggestions,
);

const LINKS: { screen: Screen; label: string; icon: LucideIcon }[] = [
  { screen: "abilities", label: "Abilities", icon: Sparkles },
  { screen: "bots", label: "Bots", icon: Bot },
  { screen: "activity", label: "Activity", icon: History },
  { screen: "settings", label: "Settings", icon: Settings },
];

export function Sidebar({ current }: { current: Screen }): ReactNode {
  return (
    <header className="sidebar">
      <p className="brand">
        <img src={logo} alt="" width={30} height={30} />
        Kitbag
      </p>
      <nav aria-label="Screens">
        {LINKS.map(({ screen, label, icon: Icon }) => (
          <a key={screen} href={href(screen)} aria-current={screen === current ? "page" : undefined}>
            <Icon />
            {label}
          </a>
        ))}
      </nav>
      <WaitingCards />
      <WaitingSuggestions />
    </header>
  );
}
