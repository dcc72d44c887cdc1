import { useId } from "preact/hooks";
import { type JsonObject, toJson } from "../lib/json.ts";
import { clipped } from "../lib/words.ts";
import { Button, type Parent } from "../ui/basics.tsx";
import { useGuard } from "../ui/gestures/hold.ts";
import { Control, type ValueProps } from "./controls.tsx";
import { type Choice, canShow, initial, memberOf, type Shape } from "./schema.ts";

const BOUNDS = { minimum: "from", maximum: "up to", format: "as", pattern: "matching" };
const KINDS = {
  text: "text",
  number: "number",
  integer: "integer",
  json: "JSON",
  choice: "",
  list: "list",
  object: "object",
};
/** A longer list is edited as JSON. */
const MAX_ITEMS = 100;

function traitsOf({ kind, schema }: Shape, isRequired: boolean): string {
  const bounds = Object.entries(BOUNDS).flatMap(([key, word]) => {
    const bound = schema[key];
    // Zod gives every integer the bounds of a safe one.
    const isWorthSaying = bound !== undefined && bound !== Number.MAX_SAFE_INTEGER && bound !== Number.MIN_SAFE_INTEGER;
    return isWorthSaying ? [`${word} ${clipped(String(bound), 40)}`] : [];
  });
  const fallback = schema.default != null && `default ${clipped(toJson(schema.default, 0), 40)}`;
  return [[KINDS[kind], ...bounds].join(" ").trim(), isRequired ? "required" : "optional", fallback]
    .filter(Boolean)
    .join(" · ");
}

export function MemberFields({ shape, value, onChange }: Omit<ValueProps, "isRequired">) {
  if (shape.kind !== "object") return null;
  const members = shape.members();
  const names = new Set(members.map(({ name }) => name));
  const others = Object.keys(value as JsonObject).filter((name) => !names.has(name));
  return (
    <>
      {members.map(({ name, title, shape, isRequired }) => (
        <Field
          key={name}
          label={typeof title === "string" && title ? title : name}
          shape={shape}
          isRequired={isRequired}
          value={memberOf(value, name)}
          onChange={(changed) => onChange({ ...(value as JsonObject), [name]: changed })}
        />
      ))}
      {others.length > 0 && <p class="hint">Also sent, from the JSON: {others.join(", ")}</p>}
    </>
  );
}

type ListProps = { label: string; items: unknown[]; onChange(items: unknown[]): void };

const Checks = ({ choices, items, onChange }: ListProps & { choices: Choice[] }) => (
  <div class="row">
    {choices.map(({ value, label }, index) => (
      <label key={index} class="check">
        <input
          type="checkbox"
          checked={items.includes(value)}
          onChange={() => onChange(items.includes(value) ? items.filter((item) => item !== value) : [...items, value])}
        />
        {label}
      </label>
    ))}
  </div>
);

function Items({ label, shape, items, onChange }: ListProps & { shape: Shape }) {
  // Boxes to tick cannot show a value twice.
  if (
    shape.kind === "choice" &&
    new Set(items).size === items.length &&
    items.every((item) => shape.choices.some(({ value }) => value === item))
  )
    return <Checks label={label} choices={shape.choices} items={items} onChange={onChange} />;
  return (
    <>
      {items.map((item, index) => (
        <Field
          key={index}
          label={`${label} ${index + 1}`}
          shape={shape}
          isRequired
          value={item}
          onChange={(changed) => onChange(items.with(index, changed))}
        >
          <Action
            name={`Remove ${label} ${index + 1}`}
            text="Remove"
            onClick={() => onChange(items.toSpliced(index, 1))}
          />
        </Field>
      ))}
      <div class="row">
        <Button icon="plus" onClick={() => onChange([...items, initial(shape)])}>
          Add to {label}
        </Button>
      </div>
    </>
  );
}

function Action({ name, text, onClick }: { name: string; text: string; onClick(): void }) {
  const { ref, isHeld } = useGuard();
  return (
    <button
      ref={ref}
      type="button"
      class="text-button"
      aria-label={name}
      aria-disabled={isHeld}
      data-held={isHeld}
      onClick={onClick}
    >
      {text}
    </button>
  );
}

function Field({ label, children, ...props }: ValueProps & Parent & { label: string }) {
  const id = useId();
  const { value, isRequired, onChange } = props;
  const isLong = Array.isArray(value) && value.length > MAX_ITEMS;
  const shape: Shape = isLong || !canShow(props.shape, value) ? { ...props.shape, kind: "json" } : props.shape;
  const isGroup = shape.kind === "object" || shape.kind === "list";
  const action = (text: string, to: () => unknown) => (
    <Action name={`${text}: ${label}`} text={text} onClick={() => onChange(to())} />
  );
  // One button that changes, so that it keeps the focus.
  const presence =
    value !== undefined && !isRequired
      ? action("Leave out", () => undefined)
      : value == null && isGroup
        ? action("Fill in", () => initial(shape))
        : value === undefined && shape.kind === "text"
          ? action("Send empty", () => "")
          : null;
  const { description } = shape.schema;
  const head = (
    <div class="field-head">
      {isGroup ? (
        <span class="label" id={id}>
          {label}
        </span>
      ) : (
        <label for={id}>{label}</label>
      )}
      <span class="hint traits">{traitsOf(shape, isRequired)}</span>
      {shape.isNullable && value !== null && action("Send null", () => null)}
      {presence}
      {children}
    </div>
  );
  const about = (
    <p class="hint" id={`${id}-about`}>
      {typeof description === "string" && clipped(description, 1000)}
    </p>
  );
  if (!isGroup) {
    return (
      <div class="field">
        {head}
        <Control {...props} shape={shape} id={id} />
        {about}
      </div>
    );
  }
  return (
    <fieldset class="field" aria-labelledby={id}>
      {head}
      {about}
      <div class="nested stack">
        {value == null ? (
          <p class="hint">{value === null ? "null" : "Not set"}</p>
        ) : shape.kind === "list" ? (
          <Items label={label} shape={shape.item()} items={value as unknown[]} onChange={onChange} />
        ) : (
          <MemberFields shape={shape} value={value} onChange={onChange} />
        )}
      </div>
    </fieldset>
  );
}
