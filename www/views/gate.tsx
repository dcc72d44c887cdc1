// What stands in place of every view until there is a connection.

import { useSignal } from "@preact/signals";
import { serversIn } from "../state/config-text.ts";
import { current, isSignedOut } from "../state/connection.ts";
import { configText, token } from "../state/settings.ts";
import { Button, Empty, PageHead, Problem, submitting, Waiting } from "../ui/basics.tsx";
import { boundTo, Input } from "../ui/inputs.tsx";
import { useTask } from "../ui/task.ts";
import { opensDialog } from "./settings/index.tsx";

function SignIn({ refusal }: { refusal: unknown }) {
  const [typed, task] = [useSignal(""), useTask()];
  return (
    <Empty icon="key" title="Sign in to the Worker">
      <form class="card stack" onSubmit={submitting(() => task.run(() => current.value.open({ token: typed.value })))}>
        <Input
          label="Token"
          hint="Its WAYPOST_TOKEN, or a JWT. Kept until this tab closes."
          isSecret
          isRequired
          {...boundTo(typed)}
        />
        <Problem error={task.state.error ?? (token.value && refusal)} />
        <Button kind="primary" isBusy={task.state.isBusy}>
          Sign in
        </Button>
      </form>
      <p>
        After <code>npm start</code>, open the address that it printed.
      </p>
    </Empty>
  );
}

function Connecting() {
  const { place, answered } = current.value;
  const servers = place === "page" ? [...serversIn(configText.value)] : [];
  const slow = servers.flatMap(([name, server]) => (server?.disabled || answered.value.includes(name) ? [] : [name]));
  return <Waiting>Connecting{slow.length > 0 && ` to ${slow.join(", ")}`}…</Waiting>;
}

export function Gate({ title }: { title: string }) {
  const connection = current.value;
  const error = connection.error.value;
  return (
    <div class="page">
      <PageHead title={title} />
      {!error ? (
        <Connecting />
      ) : connection.place === "worker" && isSignedOut(error) ? (
        <SignIn refusal={error} />
      ) : (
        <>
          <Problem error={error} />
          <div class="row">
            <Button icon="refresh" isBusy={connection.isOpening.value} onClick={() => connection.reopen()}>
              Try again
            </Button>
            {connection.place === "page" && (
              <Button kind="primary" onClick={opensDialog("config")}>
                Edit config
              </Button>
            )}
          </div>
        </>
      )}
    </div>
  );
}
