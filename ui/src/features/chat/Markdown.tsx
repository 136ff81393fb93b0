import "./markdown.css";

import { memo, type ReactNode } from "react";
import ReactMarkdown, { type Components } from "react-markdown";
import remarkGfm from "remark-gfm";
import { Code } from "../../components/Code";
import { CrashGuard } from "../../components/CrashGuard";
import { OutsideLink } from "../../components/OutsideLink";
import { limitNesting } from "./nesting";

const PLUGINS = [limitNesting, remarkGfm];

const ELEMENTS: Components = {
  a: ({ href, children }) => <OutsideLink href={href}>{children}</OutsideLink>,
  // Loading a picture would send its address, and whatever a model has put in that, to a stranger.
  img: ({ src, alt }) => <OutsideLink href={src}>[Picture{alt && `: ${alt}`}]</OutsideLink>,
  h1: "h2",
  input: ({ checked }) => <input type="checkbox" aria-label="Done" checked={checked} disabled />,
  pre: ({ children }) => <Code label="Code">{children}</Code>,
  table: ({ children }) => (
    <div className="markdown-table" role="group" aria-label="Table" tabIndex={0}>
      <table>{children}</table>
    </div>
  ),
};

/** A model's words. HTML in them shows as text. */
export const Markdown = memo(function Markdown({ text }: { text: string }): ReactNode {
  return (
    <div className="markdown" dir="auto">
      {/* A reply is stored, so one that could not be drawn would otherwise shut its whole chat for good. */}
      <CrashGuard instead={<p className="prose">{text}</p>}>
        <ReactMarkdown remarkPlugins={PLUGINS} components={ELEMENTS}>
          {text}
        </ReactMarkdown>
      </CrashGuard>
    </div>
  );
});
