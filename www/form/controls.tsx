// The controls for single values. `undefined` is a value that is left out.

import { attempt } from "../lib/attempt.ts";
import { isNumber, toJson } from "../lib/json.ts";
import { submitOnEnter } from "../ui/basics.tsx";
import { canShow, indexAmong, type Shape, TypedText } from "./schema.ts";

export interface ValueProps {
  shape: Shape;
  value: unknown;
  isRequired: boolean;
  onChange(value: unknown): void;
}

function mistakeIn(text: string, kind: Shape["kind"]): string | undefined {
  const { value, error } = attempt(() => new TypedText(text, kind === "json").read());
  if (kind === "json") return error?.message;
  if (typeof value === "bigint" || Number.isInteger(value)) return;
  if (kind === "integer") return "Write a whole number, such as 42.";
  if (!isNumber(value)) return "Write a number, such as 0.5.";
}

export function Control({ id, shape, value, isRequired, onChange }: ValueProps & { id: string }) {
  const kind = canShow(shape, value) ? shape.kind : "json";
  const shared = { id, "aria-describedby": `${id}-about` };
  const absent = value === null ? "null" : isRequired ? "" : "Not set";

  if (shape.kind === "choice" && kind === "choice") {
    const index = value === undefined ? -1 : indexAmong(shape.choices, value);
    return (
      <select
        {...shared}
        required={isRequired && value !== null}
        value={index < 0 ? "" : index}
        onChange={(event) => onChange(shape.choices[event.currentTarget.selectedIndex - 1]?.value)}
      >
        <option value="">{(index < 0 && absent) || (isRequired ? "Choose…" : "Not set")}</option>
        {shape.choices.map(({ label }, at) => (
          <option key={at} value={at}>
            {label}
          </option>
        ))}
      </select>
    );
  }

  const isText = kind === "text";
  const shown = value === null && kind !== "json" ? "" : toJson(value);
  const text = value instanceof TypedText ? value.text : isText && typeof value === "string" ? value : shown;
  const mistake = isText || !text ? undefined : mistakeIn(text, kind);
  const read = (text: string) => {
    if (text === "") return isText && isRequired ? "" : undefined;
    return isText ? text : new TypedText(text, kind === "json");
  };
  return (
    <>
      <textarea
        {...shared}
        ref={(box) => box?.setCustomValidity(mistake ?? "")}
        class={isText ? "" : "mono"}
        rows={1}
        value={text}
        placeholder={value === "" ? (isRequired ? "" : "Empty text") : absent}
        required={isRequired && (!isText || Number(shape.schema.minLength) > 0) && value !== null}
        spellcheck={false}
        autocapitalize="off"
        aria-invalid={Boolean(mistake)}
        onKeyDown={kind === "json" ? undefined : submitOnEnter}
        onInput={(event) => onChange(read(event.currentTarget.value))}
      />
      {mistake && <p class="hint mistake">{mistake}</p>}
    </>
  );
}
