import type { ReactNode } from "react";
import type { Access, Draft } from "../../api/types";
import { Exact } from "../../components/Exact";
import { Choice } from "../../components/fields";
import { withFolder, withoutFolder } from "./AccessFields";

/** What a draft gets beyond what its command names. An empty `cwd` is the usual folder. */
export interface Grants {
  access: Access;
  cwd: string;
}

interface Props extends Grants {
  asked: NonNullable<Draft["asks_for"]>;
  onChange: (grants: Grants) => void;
}

/** The folders that pasted text asks for. Each stays closed until the person ticks it. */
export function AskedAccess({ asked, access, cwd, onChange }: Props): ReactNode {
  const askedCwd = asked.cwd;
  return (
    <>
      <p className="muted small">The text asks for more. Tick only what you expect it to need.</p>
      {askedCwd !== null && (
        <Choice
          label={
            <>
              Let it run in <Exact>{askedCwd}</Exact>, and read and change that folder
            </>
          }
          checked={cwd === askedCwd}
          onChange={(isAllowed) => onChange({ access, cwd: isAllowed ? askedCwd : "" })}
        />
      )}
      {[...new Set(asked.folders)].map((folder) => (
        <Choice
          key={folder}
          label={
            <>
              Let it read and change <Exact>{folder}</Exact>
            </>
          }
          checked={access.folders.includes(folder)}
          onChange={(isAllowed) => onChange({ cwd, access: (isAllowed ? withFolder : withoutFolder)(access, folder) })}
        />
      ))}
    </>
  );
}
