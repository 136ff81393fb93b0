import "./sandbox.css";

import { AppWindow, Folder, FolderLock, Globe, type LucideIcon, ShieldCheck, WifiOff } from "lucide-react";
import type { ReactNode } from "react";
import type { Reach } from "../../api/types";
import { Exact } from "../../components/Exact";
import { Notice } from "../../components/Notice";

export const FULL_ACCESS = "It can read and change all your files, and control other programs, just as you can.";

const NEEDS: Record<NonNullable<Reach["needs_full_access"]>, string> = {
  containers: "It uses Docker, which can do anything on this computer, so it works only with full access.",
  controls_apps: "It controls other programs, so it works only with full access.",
  browser_window: "Its browser works out of sight. To see the window on this computer, it needs full access.",
};

interface Props {
  reach: Reach;
  /** Whether the person is yet to choose files or folders that it will get too. */
  getsChosen?: boolean;
}

/** What a local server can reach, in plain words. */
export function ReachSummary({ reach, getsChosen }: Props): ReactNode {
  if (reach.confinement !== "sandboxed") {
    return (
      <Notice tone="warning" title="It has full access to this computer">
        <p>
          {reach.confinement === "unavailable" && "Kitbag cannot limit abilities on this system. "}
          {FULL_ACCESS}
        </p>
      </Notice>
    );
  }
  const getsAny = getsChosen || reach.places.length > 0;
  return (
    <>
      <ul className="reach small" aria-label="What it can reach">
        {reach.places.map(({ path, setting, can_change, holds_home, is_new }, index) => (
          <Line key={index} icon={can_change ? Folder : FolderLock}>
            It can {can_change ? "read and change" : "read"} {path === null && "the place in its setting "}
            <strong>
              <Exact>{path ?? setting ?? ""}</Exact>
            </strong>
            {holds_home && ", which holds all your files except the hidden ones"}
            {is_new && ", which is not there yet and will start out empty"}
          </Line>
        ))}
        {getsChosen && <Line icon={Folder}>It can read and change the files and folders that you choose for it.</Line>}
        <Line icon={ShieldCheck}>Your {getsAny && "other "}files and your saved passwords are closed to it.</Line>
        <Line icon={reach.network ? Globe : WifiOff}>It {reach.network ? "can" : "cannot"} use the internet.</Line>
        {reach.display && (
          <Line icon={AppWindow}>It can open windows, and may be able to see and use your others.</Line>
        )}
      </ul>
      {reach.absent.map(({ path, setting }, index) => (
        <Notice key={index} tone="warning" title="Check the folder’s name">
          <p>
            There is no folder {path === null && "at the place in its setting "}
            <Exact>{path ?? setting ?? ""}</Exact>
          </p>
        </Notice>
      ))}
      {reach.needs_full_access && <Notice tone="info" title={NEEDS[reach.needs_full_access]} />}
    </>
  );
}

function Line({ icon: Icon, children }: { icon: LucideIcon; children: ReactNode }): ReactNode {
  return (
    <li>
      <Icon />
      <span>{children}</span>
    </li>
  );
}
