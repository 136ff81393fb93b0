import { LoaderCircle } from "lucide-react";
import { type ReactNode, useState } from "react";
import { answer, api, byId } from "../../api/client";
import type { Bundle, Draft, Server } from "../../api/types";
import { Button } from "../../components/Button";
import { Choice } from "../../components/fields";
import { ProblemNotice } from "../../components/Notice";
import { Revealed } from "../../components/Revealed";
import { Connected } from "../connect/Connected";
import { Preview } from "../connect/Preview";
import type { Filled, StoreServer } from "../connect/useUnfinishedServer";
import { BundleButton } from "./BundleButton";
import { SettingField } from "./SettingField";
import type { BundleInHand } from "./useBundle";

/** The way from a bundle to an ability that bots can use. */
export function AddBundle(inHand: BundleInHand): ReactNode {
  const { stage, connect, leave } = inHand;
  const { attempt } = connect;
  if (attempt.state === "connected") {
    return <Connected server={attempt.server} tools={attempt.tools} onDone={() => leave("keep")} />;
  }
  const cancel = (
    <Button variant="quiet" onPress={() => leave("discard")}>
      Cancel
    </Button>
  );
  switch (stage.state) {
    case "none":
      return null;
    case "opening":
      return (
        <div className="panel padded row">
          <LoaderCircle className="spin" />
          <p className="grow one-line" role="status">
            Opening <bdi>{stage.fileName}</bdi>
          </p>
          {cancel}
        </div>
      );
    case "refused":
      return (
        <Revealed>
          <ProblemNotice problem={stage.problem} />
          <div className="row">
            <BundleButton>Choose another file…</BundleButton>
            {cancel}
          </div>
        </Revealed>
      );
    case "open":
      return <BundlePreview key={stage.bundle.id} bundle={stage.bundle} {...inHand} />;
  }
}

/** Its inputs serve only to mark, in the command, what is still to fill in. */
function draftOf(bundle: Bundle): Draft {
  const inputs = bundle.settings.map(({ label, required, placeholder }) => ({ label, required, placeholder }));
  return { ...bundle, inputs: inputs.map((input) => ({ ...input, kind: "text", places: [] })) };
}

/** Stands for the value that the installed version has. */
const STORED = "********";

function BundlePreview({ bundle, connect, unfinished, leave }: { bundle: Bundle } & BundleInHand): ReactNode {
  const [isUpdate, setIsUpdate] = useState(true);
  const updated = isUpdate ? bundle.updates : null;
  const [typed, setTyped] = useState<ReadonlyMap<string, string[]>>(new Map());
  const answers = bundle.settings.map((setting) => ({
    setting,
    texts: typed.get(setting.key) ?? (updated?.kept_settings.includes(setting.key) ? [STORED] : setting.default),
  }));
  const missing = answers.find(({ setting, texts }) => setting.required && texts.every((text) => text.trim() === ""));

  const install: StoreServer = ({ name, title, access }, replaces) => {
    const values = Object.fromEntries(answers.map(({ setting, texts }) => [setting.key, texts]));
    const body = { name, title, values, access, replaces };
    return answer(api.POST("/api/mcp/bundles/{id}/install", { ...byId(bundle.id), body }));
  };

  const fields = answers.map(({ setting, texts }) => (
    <SettingField
      key={setting.key}
      setting={setting}
      texts={texts}
      onChange={(next) => setTyped(new Map(typed).set(setting.key, next))}
    />
  ));
  const introduction = (
    <div className="stack tight">
      <p dir="auto">{bundle.description}</p>
      <p className="muted small">
        It says that it was made by <bdi>{bundle.author}</bdi> · Version <bdi>{bundle.version}</bdi>
      </p>
      {bundle.updates && (
        <Choice
          label={`Replace ${bundle.updates.server.title}, version ${bundle.updates.version}`}
          description="It gets that ability's bots, keys and saved files, so do this only if it comes from the same place."
          checked={isUpdate}
          onChange={setIsUpdate}
          disabled={connect.attempt.state !== "idle" || unfinished.id !== null}
        />
      )}
    </div>
  );
  // An updated server is the person's already, so giving up must not delete it.
  const save = (filled: Filled): Promise<Server> =>
    updated
      ? install({ ...filled, name: updated.server.name, title: updated.server.title }, updated.server.id)
      : unfinished.save(filled, install);

  return (
    <Preview
      draft={{ ...draftOf(bundle), access: updated?.server.access }}
      isCurrent
      introduction={introduction}
      ownForm={{ fields, missing: missing?.setting }}
      connect={connect}
      onConnect={(filled) => connect.start(() => save(filled))}
      onBack={() => leave("discard")}
      onDiscard={() => leave("discard")}
      onKeep={unfinished.id === null ? undefined : () => leave("keep")}
    />
  );
}
