// The small pieces that every screen is built from.

import "./parts.css";

import { ArrowLeft, type LucideIcon } from "lucide-react";
import { type ReactNode, useEffect, useId, useRef } from "react";
import { useSecondsUntil } from "../lib/time";

interface PageProps {
  title: string;
  lead?: ReactNode;
  picture?: ReactNode;
  actions?: ReactNode;
  back?: { href: string; label: string };
  children?: ReactNode;
}

/** The address of the page that was last left. */
let cameFrom = "";

export function Page({ title, lead, picture, actions, back, children }: PageProps): ReactNode {
  const heading = useRef<HTMLHeadingElement>(null);
  // For the eye and for a screen reader, a screen starts at its top, and a list at the row that was just open.
  useEffect(() => {
    const screen = heading.current?.closest("main");
    const row = heading.current
      ?.closest(".page")
      ?.querySelector<HTMLElement>(`.item a[href="${CSS.escape(cameFrom)}"]`);
    screen?.scrollTo(0, 0);
    (row ?? heading.current)?.focus();
    const address = location.hash;
    return () => void (cameFrom = address);
  }, []);
  return (
    <div className="page">
      <header className="page-header">
        {back && (
          <a className="page-back" href={back.href} aria-label={`Back to ${back.label}`}>
            <ArrowLeft />
            {back.label}
          </a>
        )}
        {picture}
        <div className="grow">
          <h1
            ref={heading}
            tabIndex={-1}
            dir="auto"
            className={picture ? "clamp page-name" : undefined}
            title={picture ? title : undefined}
          >
            {title}
          </h1>
          {lead && <p className="page-lead">{lead}</p>}
        </div>
        {actions && <div className="row">{actions}</div>}
      </header>
      {children}
    </div>
  );
}

interface SectionProps {
  title: string;
  lead?: ReactNode;
  action?: ReactNode;
  children?: ReactNode;
}

export function Section({ title, lead, action, children }: SectionProps): ReactNode {
  const id = useId();
  return (
    <section className="section" aria-labelledby={id}>
      <div className="row">
        <div className="grow">
          <h2 id={id}>{title}</h2>
          {lead && <p className="muted">{lead}</p>}
        </div>
        {action}
      </div>
      {children}
    </section>
  );
}

interface EmptyProps {
  icon: LucideIcon;
  title: string;
  action?: ReactNode;
  children: ReactNode;
}

export function Empty({ icon: Icon, title, action, children }: EmptyProps): ReactNode {
  return (
    <div className="empty">
      <span className="empty-icon">
        <Icon />
      </span>
      <p className="empty-title">{title}</p>
      <p className="muted">{children}</p>
      {action}
    </div>
  );
}

const INITIAL = /[\p{L}\p{N}]|\p{Extended_Pictographic}\uFE0F?|\p{Regional_Indicator}{2}/u;

/** A name's first letter or emoji: in a square for an ability, in a circle for a bot. */
export function Avatar({ name, of }: { name: string; of: "ability" | "bot" }): ReactNode {
  return <span className={`avatar ${of}`} aria-hidden data-letter={INITIAL.exec(name)?.[0].toUpperCase() ?? "#"} />;
}

export interface Label {
  tone: "info" | "good" | "warning" | "danger";
  text: string;
}

export function Badge({ tone, text }: Label): ReactNode {
  return <span className={`badge ${tone}`}>{text}</span>;
}

export function TimeLeft({ until }: { until: number }): ReactNode {
  const seconds = useSecondsUntil(until);
  return (
    <span role="timer" className="figures">
      {Math.floor(seconds / 60)}:{String(seconds % 60).padStart(2, "0")}
    </span>
  );
}
