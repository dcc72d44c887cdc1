import { signal } from "@preact/signals";
import { useMemo } from "preact/hooks";
import { attempt } from "../../lib/attempt.ts";
import { fromJson, isJsonObject } from "../../lib/json.ts";
import { connections } from "../../state/connection.ts";
import { type SecretValues, secretsIn } from "../../state/secrets.ts";
import { configText } from "../../state/settings.ts";
import { Button } from "../../ui/basics.tsx";
import { type Closable, FormDialog } from "../../ui/dialog.tsx";
import { CodeInput } from "../../ui/inputs.tsx";
import { SecretInputs, withTyped } from "./secrets.tsx";

// Outside the dialog, so that closing it loses nothing. `base` is the config that the edit began from.
const edited = signal<{ text: string; base: string }>();
const typed = signal<SecretValues>({});

const isStale = () => edited.value !== undefined && edited.value.base !== configText.value;

function forget(): void {
  edited.value = undefined;
  typed.value = {};
}

function mistakeIn(text: string): Error | undefined {
  if (isStale()) return new Error("The config has been changed in another tab. Undo your changes to see it.");
  const { value, error } = attempt(() => fromJson(text));
  return error ?? (isJsonObject(value) ? undefined : new Error("A config is an object, in { braces }."));
}

export function EditConfig({ onClose }: Closable) {
  // An edit that was left behind would undo what has been changed since.
  useMemo(() => isStale() && forget(), []);
  const { text = configText.value, base = configText.value } = edited.value ?? {};
  const mistake = mistakeIn(text);
  const save = (signal: AbortSignal) =>
    connections.page.open({ config: text, secrets: withTyped(typed.value) }, signal).then(forget);
  return (
    <FormDialog title="This page's config" action="Save" isBlocked={Boolean(mistake)} onSubmit={save} onClose={onClose}>
      <CodeInput label="Config" value={text} mistake={mistake} onInput={(text) => (edited.value = { text, base })} />
      <div class="row spread">
        <p class="hint">
          It is kept in this browser. Write a secret as {"${"}NAME{"}"} to keep it out.
        </p>
        {text !== configText.value && <Button onClick={forget}>Undo my changes</Button>}
      </div>
      <SecretInputs secrets={secretsIn(text)} typed={typed} />
    </FormDialog>
  );
}
