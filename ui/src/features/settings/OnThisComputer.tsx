import { useMutation } from "@tanstack/react-query";
import { Power } from "lucide-react";
import type { ReactNode } from "react";
import { api } from "../../api/client";
import { refresh } from "../../api/queries";
import { Button } from "../../components/Button";
import { Choice } from "../../components/fields";
import { ErrorNotice } from "../../components/Notice";
import { Section } from "../../components/parts";

/** When Kitbag runs. Quit is here too, as not every desktop has a tray. */
export function OnThisComputer({ startsAtLogin }: { startsAtLogin: boolean }): ReactNode {
  const startAtLogin = useMutation({
    mutationFn: (start_at_login: boolean) => api.PUT("/api/settings", { body: { start_at_login } }),
    onSuccess: () => refresh("status"),
  });
  const quit = useMutation({ mutationFn: () => api.POST("/api/quit") });
  return (
    <Section title="On this computer" lead="Kitbag keeps running when you close its window, so your bots keep working.">
      <div className="panel padded stack">
        <Choice
          label="Start Kitbag when I log in"
          description="It starts in the background, with no window."
          checked={startAtLogin.isPending ? startAtLogin.variables : startsAtLogin}
          onChange={startAtLogin.mutate}
        />
        <div className="row loose">
          <Button icon={Power} isPending={quit.isPending} onPress={() => quit.mutate()}>
            Quit Kitbag
          </Button>
          <p className="muted small grow">Stops every ability. A linked app starts Kitbag again when it needs one.</p>
        </div>
        <ErrorNotice error={startAtLogin.error ?? quit.error} />
      </div>
    </Section>
  );
}
