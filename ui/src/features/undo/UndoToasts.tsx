import "./undo.css";

import { Undo2 } from "lucide-react";
import { type ReactNode, useEffect } from "react";
import { Button } from "../../components/Button";
import { ProblemNotice } from "../../components/Notice";
import { useStore } from "../../lib/store";
import { deletions, forget, undo, UNDO_MS } from "./deletions";

/** Ctrl+Z undoes the latest deletion, except where it would undo typing. */
function undoByKey(event: KeyboardEvent): void {
  const isUndo = (event.ctrlKey || event.metaKey) && event.key === "z" && !event.shiftKey;
  const latest = deletions
    .get()
    .filter(({ state }) => state === "undoable")
    .at(-1);
  if (!isUndo || !latest || document.activeElement?.matches(":read-write")) return;
  event.preventDefault();
  undo(latest.subject);
}

export function UndoToasts(): ReactNode {
  useEffect(() => {
    addEventListener("keydown", undoByKey);
    return () => removeEventListener("keydown", undoByKey);
  }, []);
  return useStore(deletions).map(({ subject, state }) => {
    const key = `${subject.topic}/${subject.id}/${typeof state}`;
    if (state === "settling") return null;
    if (state !== "undoable") {
      return (
        <ProblemNotice key={key} problem={state} action={<Button onPress={() => forget(subject)}>Dismiss</Button>} />
      );
    }
    return (
      <div key={key} className="panel undo">
        <span className="one-line">
          Deleted <bdi>{subject.name}</bdi>
        </span>
        <Button icon={Undo2} aria-label={`Undo deleting ${subject.name}`} onPress={() => undo(subject)}>
          Undo
        </Button>
        <span className="undo-time" style={{ animationDuration: `${UNDO_MS}ms` }} />
      </div>
    );
  });
}
