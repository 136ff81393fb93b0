import "./runtimes.css";

import { useMutation, useQuery } from "@tanstack/react-query";
import { Download } from "lucide-react";
import { type ReactNode, useRef, useState } from "react";
import { ProgressBar } from "react-aria-components";
import { answer, api } from "../../api/client";
import { onEvent } from "../../api/events";
import type { KitbagEvent } from "../../api/types";
import { Button } from "../../components/Button";
import { Dialog } from "../../components/Dialog";
import { ErrorNotice } from "../../components/Notice";
import type { RepairProps } from "../repairs/RepairButton";

type Progress = Extract<KitbagEvent, { type: "runtime_progress" }>;
type Runtime = Progress["runtime"];

const TITLES: Record<Runtime, string> = { node: "Node.js", uv: "uv" };
const PURPOSES: Record<Runtime, string> = {
  node: "Node.js runs many abilities. This copy is for Kitbag alone, and you only need it once.",
  uv: "uv runs abilities that are written in Python, and fetches Python too if there is none. This copy is for Kitbag alone, and you only need it once.",
};

function megabytes(bytes: number): string {
  return `${Math.ceil(bytes / 1e6).toLocaleString()} MB`;
}

/** Installs Kitbag's own Node or uv, and then tries the ability again. */
export function InstallRuntime({ runtime, server, retry }: RepairProps & { runtime: Runtime }): ReactNode {
  const params = { path: { name: runtime } };
  const request = useRef<AbortController>(null);
  const [progress, setProgress] = useState<Progress>();
  const bytes = useQuery({
    queryKey: ["status", "download", runtime],
    queryFn: () => answer(api.GET("/api/runtimes/{name}/download", { params })),
  }).data?.bytes;
  const installing = useMutation({
    mutationFn() {
      const { signal } = (request.current = new AbortController());
      setProgress(undefined);
      const stop = onEvent((event) => {
        if (event.type === "runtime_progress" && event.runtime === runtime) setProgress(event);
      });
      return api.POST("/api/runtimes/{name}/install", { params, signal }).finally(stop);
    },
    onSuccess: () => retry(() => server),
  });

  function close(): void {
    request.current?.abort();
    installing.reset();
  }

  return (
    <>
      <Button variant="primary" icon={Download} onPress={() => installing.mutate()}>
        Install {TITLES[runtime]}
        {bytes ? ` (${megabytes(bytes)})` : ""}
      </Button>
      {(installing.isPending || installing.isError) && (
        <Dialog title={`Installing ${TITLES[runtime]}`} onClose={close}>
          <div className="dialog-body stack">
            <p className="muted">{PURPOSES[runtime]}</p>
            {installing.isPending && (
              <DownloadBar received={progress?.received ?? 0} total={progress?.total ?? bytes} />
            )}
            <ErrorNotice error={installing.error} />
          </div>
          <div className="dialog-actions">
            <span className="grow" />
            <Button onPress={close}>Cancel</Button>
            {installing.isError && (
              <Button variant="primary" onPress={() => installing.mutate()}>
                Try again
              </Button>
            )}
          </div>
        </Dialog>
      )}
    </>
  );
}

function DownloadBar({ received, total }: { received: number; total?: number | null }): ReactNode {
  const amount = total ? `${megabytes(received)} of ${megabytes(total)}` : megabytes(received);
  return (
    <ProgressBar
      className="stack tight"
      aria-label="Download"
      value={received}
      maxValue={total ?? 1}
      isIndeterminate={!total}
    >
      {({ percentage }) => (
        <>
          <div className="download-track">
            <div className="download-fill" style={{ width: `${percentage ?? 0}%` }} />
          </div>
          <span className="muted small figures">{received === total ? "Checking and unpacking" : amount}</span>
        </>
      )}
    </ProgressBar>
  );
}
