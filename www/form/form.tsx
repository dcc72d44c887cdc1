// An object, edited through a form made from its schema or as raw JSON.

import { signal } from "@preact/signals";
import { attempt } from "../lib/attempt.ts";
import { fromJson, isJsonObject, type JsonObject, toJson } from "../lib/json.ts";
import { type Parent, Problem, Segments, submitting } from "../ui/basics.tsx";
import { CodeInput } from "../ui/inputs.tsx";
import { misfitOf } from "./check.ts";
import { MemberFields } from "./field.tsx";
import { initial, type Shape, shapeOf } from "./schema.ts";

/** What has been entered. It can outlive the form that shows it. */
export class FormDraft {
  readonly value = signal<unknown>();
  /** Set while it is edited as JSON. */
  readonly raw = signal<string>();
  readonly mistake = signal<Error>();

  constructor(schema: unknown, value?: JsonObject) {
    const start = value ?? initial(shapeOf(schema));
    this.value.value = isJsonObject(start) ? start : {};
  }

  /** The object that has been entered. If it is not valid JSON, this sets `mistake` and gives `undefined`. */
  read(): JsonObject | undefined {
    const { value, error } = attempt(() => fromJson((this.raw.value ?? toJson(this.value.value)).trimEnd() || "{}"));
    this.mistake.value = error ?? (isJsonObject(value) ? undefined : new Error("Write an object, in { braces }."));
    return isJsonObject(value) ? value : undefined;
  }

  editAs(mode: "form" | "json"): void {
    const value = this.read();
    if (!value) return;
    this.value.value = value;
    this.raw.value = mode === "json" ? toJson(value) : undefined;
  }
}

const hasNoFields = (shape: Shape) => shape.kind === "object" && shape.members().length === 0;

interface FormProps extends Parent {
  title: string;
  schema: unknown;
  draft: FormDraft;
  /** A value that does not fit is not submitted. For an answer that can be given only once. */
  isChecked?: boolean;
  onSubmit(value: JsonObject): unknown;
}

/** `children` are its buttons. */
export function SchemaForm({ title, schema, draft, isChecked, onSubmit, children }: FormProps) {
  const shape = shapeOf(schema);
  const raw = draft.raw.value ?? (shape.kind === "object" ? undefined : toJson(draft.value.value));
  function submit() {
    const value = draft.read();
    if (value && isChecked) draft.mistake.value = misfitOf(schema, value);
    if (value && !draft.mistake.value) onSubmit(value);
  }
  return (
    <form class="stack" onSubmit={submitting(submit)}>
      <div class="row spread">
        <span class="eyebrow">{title}</span>
        {shape.kind === "object" && (
          <Segments
            label={`Edit ${title} as`}
            options={[
              ["form", "Form"],
              ["json", "JSON"],
            ]}
            value={raw === undefined ? "form" : "json"}
            onChange={(mode) => draft.editAs(mode)}
          />
        )}
      </div>
      {raw === undefined ? (
        <MemberFields shape={shape} value={draft.value.value} onChange={(value) => (draft.value.value = value)} />
      ) : (
        <CodeInput
          label={`${title} as JSON`}
          value={raw}
          mistake={draft.mistake.value}
          onInput={(text) => (draft.raw.value = text)}
        />
      )}
      {raw === undefined && hasNoFields(shape) && <p class="muted">There is nothing to fill in.</p>}
      {raw === undefined && <Problem error={draft.mistake.value} />}
      <div class="row">{children}</div>
    </form>
  );
}

/** The schema of named pieces of text, as prompts and resource templates take them. */
export const textsSchema = (texts: { name: string; description?: string; required?: boolean }[]) => ({
  type: "object",
  properties: Object.fromEntries(
    texts.map(({ name, description, required }) => [
      name,
      { type: "string", description, minLength: required ? 1 : 0 },
    ]),
  ),
  required: texts.filter(({ required }) => required).map(({ name }) => name),
});
