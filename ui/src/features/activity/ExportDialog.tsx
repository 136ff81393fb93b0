import { useMutation } from "@tanstack/react-query";
import { FileBraces, FileSpreadsheet, type LucideIcon } from "lucide-react";
import type { ReactNode } from "react";
import { answer, api } from "../../api/client";
import { Button } from "../../components/Button";
import { Dialog } from "../../components/Dialog";
import { ErrorNotice, Notice } from "../../components/Notice";
import type { CallFilter } from "./types";

type Format = "csv" | "json";

export function ExportDialog({ filter, onClose }: { filter: CallFilter; onClose: () => void }): ReactNode {
  const save = useMutation({
    mutationFn: (format: Format) =>
      answer(api.POST("/api/activity/export", { params: { query: { ...filter, format } } })),
  });
  const choice = (format: Format, icon: LucideIcon, label: string): ReactNode => (
    <Button icon={icon} isPending={save.isPending && save.variables === format} onPress={() => save.mutate(format)}>
      {label}
    </Button>
  );
  return (
    <Dialog title="Export activity" onClose={onClose}>
      <div className="dialog-body stack">
        <p>
          {Object.values(filter).some(Boolean) ? "Every call that matches your filters" : "Every call"} is saved in your
          Downloads folder, with what was sent and what came back. Keys are masked.
        </p>
        <div className="row wrap">
          {choice("csv", FileSpreadsheet, "For a spreadsheet (CSV)")}
          {choice("json", FileBraces, "For a program (JSON)")}
        </div>
        <ErrorNotice error={save.error} />
        {save.data && (
          <Notice
            tone="good"
            title={
              <>
                Saved as <bdi>{save.data.file}</bdi>
              </>
            }
          />
        )}
      </div>
    </Dialog>
  );
}
