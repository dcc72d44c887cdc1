import { type Signal, useSignal } from "@preact/signals";
import { connections } from "../../state/connection.ts";
import type { Secret, SecretValues } from "../../state/secrets.ts";
import { secretValues } from "../../state/settings.ts";
import { Button, Problem, submitting } from "../../ui/basics.tsx";
import { Input } from "../../ui/inputs.tsx";
import { useTask } from "../../ui/task.ts";

/** The kept values with the typed ones on top. One that is empty is not set. */
export const withTyped = (typed: SecretValues): SecretValues =>
  Object.fromEntries(Object.entries({ ...secretValues.value, ...typed }).filter(([, value]) => value !== ""));

export const SecretInputs = ({ secrets, typed }: { secrets: Secret[]; typed: Signal<SecretValues> }) => (
  <>
    {secrets.map(({ id, name, owner }) => (
      <Input
        key={id}
        label={`Value of ${name}, for ${owner.kind === "model" ? "the model" : owner.name}`}
        hint="Kept until this tab closes."
        isSecret
        value={withTyped(typed.value)[id] ?? ""}
        onInput={(value) => (typed.value = { ...typed.value, [id]: value })}
      />
    ))}
  </>
);

/** Asks for the values that this tab lacks, and connects with them. */
export function MissingSecrets({ secrets }: { secrets: Secret[] }) {
  const [typed, task] = [useSignal<SecretValues>({}), useTask()];
  const connect = () => task.run(() => connections.page.open({ secrets: withTyped(typed.value) }));
  return (
    <form class="stack tight" onSubmit={submitting(connect)}>
      <p class="muted">Secrets stay in the tab where they were typed, so this one needs them again.</p>
      <SecretInputs secrets={secrets} typed={typed} />
      <Problem error={task.state.error} />
      <div class="row">
        <Button kind="primary" icon="key" isBusy={task.state.isBusy}>
          Connect
        </Button>
      </div>
    </form>
  );
}
