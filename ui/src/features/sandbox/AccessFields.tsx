import { FolderPlus, X } from "lucide-react";
import { type ReactNode, useState } from "react";
import type { Access, Reach } from "../../api/types";
import { Button } from "../../components/Button";
import { Exact } from "../../components/Exact";
import { Choice } from "../../components/fields";
import { PathPicker } from "../folders/PathPicker";
import { FULL_ACCESS } from "./Reach";

export const USUAL_ACCESS: Access = { folders: [], network: true, full: false };

export function withFolder(access: Access, folder: string): Access {
  return { ...access, folders: [...new Set([...access.folders, folder])] };
}

export function withoutFolder(access: Access, folder: string): Access {
  return { ...access, folders: access.folders.filter((other) => other !== folder) };
}

interface Props {
  access: Access;
  onChange: (access: Access) => void;
}

export function FullAccessChoice({ access, onChange }: Props): ReactNode {
  return (
    <Choice
      label="Give it full access to this computer"
      description={FULL_ACCESS}
      checked={access.full}
      onChange={(full) => onChange({ ...access, full })}
    />
  );
}

/** The limits that the person can move. There are none where there is no sandbox, or with full access. */
export function LimitFields({ access, onChange, reach }: Props & { reach: Reach }): ReactNode {
  const [picking, setPicking] = useState(false);
  if (reach.confinement !== "sandboxed") return null;
  return (
    <>
      {access.folders.map((folder) => (
        <div className="row" key={folder}>
          <p className="grow allowed-folder">
            You allowed <Exact>{folder}</Exact>
          </p>
          <Button
            variant="quiet"
            icon={X}
            aria-label={`Stop allowing ${folder}`}
            onPress={() => onChange(withoutFolder(access, folder))}
          />
        </div>
      ))}
      <div className="row">
        <Button icon={FolderPlus} onPress={() => setPicking(true)}>
          Allow a folder…
        </Button>
      </div>
      {picking && (
        <PathPicker
          kind="folder"
          onPick={(folder) => onChange(withFolder(access, folder))}
          onClose={() => setPicking(false)}
        />
      )}
      <Choice
        label="Let it use the internet"
        checked={access.network}
        onChange={(network) => onChange({ ...access, network })}
      />
    </>
  );
}
