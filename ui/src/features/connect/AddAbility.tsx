import "./connect.css";

import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { ClipboardPaste } from "lucide-react";
import { Activity as KeptAlive, type ClipboardEvent, type ReactNode, useId, useState } from "react";
import { answer, api, problemOf } from "../../api/client";
import { tilesQuery } from "../../api/queries";
import type { Draft } from "../../api/types";
import { Button } from "../../components/Button";
import { Notice } from "../../components/Notice";
import { deferred } from "../../lib/deferred";
import { useSettled } from "../../lib/time";
import { BundleButton } from "../bundles/BundleButton";
import { ReadmeOffer } from "../registry/ReadmeOffer";
import { RegistrySearch } from "../registry/RegistrySearch";
import { introductionOf } from "../tiles/introduction";
import { Tiles } from "../tiles/Tiles";
import { useServers } from "../undo/deletions";
import { DraftChooser } from "./DraftChooser";
import { useConnect } from "./useConnect";
import type { UnfinishedServer } from "./useUnfinishedServer";

const Connected = deferred(async () => (await import("./Connected")).Connected);
const Preview = deferred(async () => (await import("./Preview")).Preview);

const TYPING_PAUSE_MS = 120;
/** A text box takes a second to lay out a megabyte, so of a longer text than this it shows only the start. */
const LONGEST_EDITABLE = 100_000;
const START_SHOWN = 2000;

/** The way from pasted text to an ability that bots can use. */
export function AddAbility({ unfinished }: { unfinished: UnfinishedServer }): ReactNode {
  const hintId = useId();
  const [text, setText] = useState("");
  const [chosen, setChosen] = useState<string | null>(null);
  // Drafts from a tile, the registry or a README on GitHub, in place of those in the text.
  const [fetched, setFetched] = useState<Draft[] | null>(null);
  const [returning, setReturning] = useState(false);
  const connect = useConnect();
  const { attempt } = connect;
  const tiles = useQuery(tilesQuery);
  const servers = useServers();
  const hasOwn = servers.data?.some(({ scope }) => scope !== "official") ?? false;

  const isBlank = text.trim() === "";
  const isLong = text.length > LONGEST_EDITABLE;
  const isIdle = isBlank && !fetched;
  const settled = useSettled(text, TYPING_PAUSE_MS);
  const parsed = useQuery({
    queryKey: ["paste", settled],
    queryFn: async () =>
      settled.trim() ? (await answer(api.POST("/api/mcp/parse", { body: { text: settled } }))).servers : [],
    placeholderData: keepPreviousData,
    // Pasted text may hold keys.
    gcTime: 0,
  });
  const drafts = fetched ?? (isBlank ? [] : (parsed.data ?? []));
  const draft = drafts.length === 1 ? drafts[0] : drafts.find(({ name }) => name === chosen);
  const refusal = !isBlank && !fetched && parsed.error ? problemOf(parsed.error) : null;

  function leave(server: "keep" | "discard", remainingText: string): void {
    connect.reset();
    unfinished[server]();
    setChosen(null);
    if (remainingText === "") setFetched(null);
    setText(remainingText);
    setReturning(true);
  }

  function edit(next: string): void {
    if (next === "") return leave("discard", next);
    setFetched(null);
    connect.reset();
    setText(next);
  }

  function paste(event: ClipboardEvent<HTMLTextAreaElement>): void {
    const { currentTarget: box, clipboardData } = event;
    const pasted = clipboardData.getData("text/plain");
    if (attempt.state === "working") return;
    if (isLong || pasted.length > LONGEST_EDITABLE) {
      event.preventDefault();
      edit(isLong ? pasted : text.slice(0, box.selectionStart) + pasted + text.slice(box.selectionEnd));
    }
    // The start of a paste says more about it than its closing brackets.
    requestAnimationFrame(() => box.scrollTo(0, 0));
  }

  if (attempt.state === "connected") {
    return (
      <Connected
        server={attempt.server}
        tools={attempt.tools}
        onDone={() => leave("keep", "")}
        onAnother={drafts.length > 1 ? () => leave("keep", text) : undefined}
      />
    );
  }

  return (
    <div className="stack">
      <div className="paste-box" data-blank={isBlank} hidden={isBlank && !isIdle}>
        <textarea
          aria-label="Paste from a README"
          aria-describedby={hintId}
          placeholder="Paste a link, a command or a whole README"
          spellCheck={false}
          autoFocus={returning}
          readOnly={attempt.state === "working" || isLong}
          value={isLong ? `${text.slice(0, START_SHOWN)}…` : text}
          onChange={(event) => edit(event.target.value)}
          onPaste={paste}
        />
        <div className="row paste-hint">
          <ClipboardPaste />
          <p id={hintId} className="grow">
            {isLong && "Only the start of this long text is shown. "}
            Nothing runs until you click Connect.
          </p>
          {isBlank && <BundleButton variant="quiet">Open a bundle (.mcpb)…</BundleButton>}
          {!isBlank && (
            <Button variant="quiet" onPress={() => leave("discard", "")}>
              Clear
            </Button>
          )}
        </div>
      </div>
      {/* Both wait for the tiles' data, which would otherwise push the search away from a click. */}
      <KeptAlive mode={isIdle && !tiles.isPending && !servers.isPending ? "visible" : "hidden"}>
        {tiles.data && <Tiles tiles={tiles.data} isCompact={hasOwn} onChoose={(tile) => setFetched([tile])} />}
        <RegistrySearch onChoose={(plan) => setFetched([plan])} />
      </KeptAlive>
      {refusal?.code === "github_repository" && <ReadmeOffer key={settled} url={settled.trim()} onFound={setFetched} />}
      {refusal && refusal.code !== "github_repository" && (
        <Notice tone="warning" title={refusal.error}>
          {refusal.hints.map((hint) => (
            <p key={hint}>{hint}</p>
          ))}
        </Notice>
      )}
      {drafts.length > 1 && !draft && <DraftChooser drafts={drafts} onChoose={setChosen} />}
      {draft && (
        <Preview
          key={draft.name}
          draft={draft}
          {...introductionOf(draft)}
          isCurrent={fetched !== null || (text === settled && !parsed.isPlaceholderData)}
          connect={connect}
          onConnect={(filled) => connect.start(() => unfinished.save(filled))}
          onBack={drafts.length > 1 || isBlank ? () => leave("discard", text) : undefined}
          onDiscard={() => leave("discard", "")}
          onKeep={unfinished.id === null ? undefined : () => leave("keep", "")}
        />
      )}
    </div>
  );
}
