import type { Signal } from "@preact/signals";
import { variablesIn } from "../../state/config-text.ts";
import { variables } from "../../state/settings.ts";
import { Input } from "../../ui/inputs.tsx";

type Values = Record<string, string>;

/** The kept values with the typed ones on top. One that is empty is not set. */
export const withVariables = (typed: Values): Values =>
  Object.fromEntries(Object.entries({ ...variables.value, ...typed }).filter(([, value]) => value !== ""));

/** A box for each `${NAME}` in `text`. */
export const VariableInputs = ({ text, typed }: { text: string; typed: Signal<Values> }) => (
  <>
    {variablesIn(text).map((name) => (
      <Input
        key={name}
        label={`Value of ${name}`}
        hint="Kept until this tab closes."
        isSecret
        value={withVariables(typed.value)[name] ?? ""}
        onInput={(value) => (typed.value = { ...typed.value, [name]: value })}
      />
    ))}
  </>
);
