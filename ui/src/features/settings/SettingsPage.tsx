import { useMutation, useQuery } from "@tanstack/react-query";
import { type ReactNode, useState } from "react";
import { answer, api } from "../../api/client";
import { refresh, statusQuery } from "../../api/queries";
import type { Settings, Status } from "../../api/types";
import { Button } from "../../components/Button";
import { Copyable } from "../../components/Code";
import { Disclosure } from "../../components/Disclosure";
import { Field } from "../../components/fields";
import { Form } from "../../components/Form";
import { ErrorNotice, Notice } from "../../components/Notice";
import { Page, Section } from "../../components/parts";
import { Transfer } from "../apps/Transfer";
import { OnThisComputer } from "./OnThisComputer";
import { StatusNotices } from "./StatusNotices";

export function SettingsPage(): ReactNode {
  const status = useQuery(statusQuery);
  const settings = useQuery({
    queryKey: ["status", "settings"],
    queryFn: () => answer(api.GET("/api/settings")),
    gcTime: 0,
  });
  return (
    <Page title="Settings" lead={status.data && `Kitbag ${status.data.version}. It sends nothing about you to anyone.`}>
      <StatusNotices />
      <ErrorNotice error={status.error ?? settings.error} />
      {settings.data && <OnThisComputer startsAtLogin={settings.data.start_at_login} />}
      {status.data && (
        <Section title="Your data">
          <div className="panel padded stack">
            <KeyLocation location={status.data.keychain.location} />
            <Copyable label="Settings file" text={status.data.config_file} />
          </div>
        </Section>
      )}
      <Transfer />
      {settings.data && <Preferences stored={settings.data} />}
    </Page>
  );
}

function KeyLocation({ location }: { location: Status["keychain"]["location"] }): ReactNode {
  switch (location) {
    case "none":
      return (
        <Notice tone="info" title="No keys are stored yet.">
          <p>Keys and sign-ins that you add are kept encrypted.</p>
        </Notice>
      );
    case "keychain":
      return <Notice tone="good" title="Your keys and sign-ins are locked with this computer’s keychain." />;
    case "file":
      return (
        <Notice tone="warning" title="This computer has no keychain.">
          <p>
            Your keys and sign-ins are locked with a file that only you can read. Kitbag moves to the keychain once
            there is one.
          </p>
        </Notice>
      );
  }
}

function Preferences({ stored }: { stored: Settings }): ReactNode {
  const [days, setDays] = useState(String(stored.keep_activity_days));
  const [address, setAddress] = useState(stored.client_metadata_url ?? "");
  const [mirror, setMirror] = useState(stored.download_mirror ?? "");
  const edited = {
    keep_activity_days: Number(days),
    client_metadata_url: address.trim() || null,
    download_mirror: mirror.trim() || null,
  };
  const save = useMutation({
    mutationFn: (body: typeof edited) => api.PUT("/api/settings", { body }),
    onSuccess: () => refresh("status"),
  });
  const isSaved = save.isSuccess && JSON.stringify(save.variables) === JSON.stringify(edited);
  return (
    <Section title="Preferences">
      <Form className="panel padded stack" onSubmit={() => save.mutate(edited)}>
        <Field
          label="Days to keep activity"
          description="Older calls are erased from the record."
          type="number"
          range={{ min: 1 }}
          isRequired
          value={days}
          onChange={setDays}
        />
        <Disclosure label="Advanced" startsOpen={Boolean(stored.client_metadata_url ?? stored.download_mirror)}>
          <Field
            label="Client metadata address"
            description="Most people leave this empty. If you publish a Client ID Metadata Document for Kitbag, services that support one use it when you sign in."
            type="url"
            isOptional
            value={address}
            onChange={setAddress}
          />
          <Field
            label="Download mirror"
            description="Most people leave this empty. If your organisation keeps its own copies of Node.js, uv and Python, Kitbag downloads them from this address."
            type="url"
            isOptional
            value={mirror}
            onChange={setMirror}
          />
        </Disclosure>
        <ErrorNotice error={save.error} />
        <div className="row loose">
          <Button type="submit" variant="primary" isPending={save.isPending}>
            Save
          </Button>
          <span className="muted" role="status">
            {isSaved && "Saved"}
          </span>
        </div>
      </Form>
    </Section>
  );
}
