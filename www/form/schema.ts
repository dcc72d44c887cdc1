// Which control a JSON Schema asks for. The hub, not the form, judges whether a value fits.

import { attempt } from "../lib/attempt.ts";
import { fromJson, isJsonObject, isNumber, type JsonObject, toJson } from "../lib/json.ts";

/** Past this, as in a schema that refers to itself, a value is written as JSON. */
const MAX_DEPTH = 6;
/** A few references can describe millions of required fields. */
const MAX_FILLED = 500;

export interface Choice {
  value: unknown;
  label: string;
}

export type Shape = { schema: JsonObject; isNullable: boolean } & (
  | { kind: "text" | "number" | "integer" | "json" }
  | { kind: "choice"; choices: Choice[] }
  | { kind: "list"; item(): Shape }
  | { kind: "object"; members(): { name: string; title?: unknown; shape: Shape; isRequired: boolean }[] }
);

/** A number or JSON as it is being typed, which may not be one yet. */
export class TypedText {
  readonly text: string;
  readonly isJson: boolean;

  constructor(text: string, isJson: boolean) {
    this.text = text;
    this.isJson = isJson;
  }

  /** A number may be written as people do, and JSON does not: `.5`, `+5`, `5.` or `05`. */
  read(): unknown {
    const [, sign, whole, fraction] = this.text.trim().match(/^(?=.*\d)([+-]?)0*(\d*)(?:\.(\d*))?$/) ?? [];
    if (this.isJson || whole === undefined) return fromJson(this.text);
    return fromJson(`${sign === "-" ? sign : ""}${whole || 0}${fraction ? `.${fraction}` : ""}`);
  }

  /** What cannot be read stays as text, so that it is not lost. */
  toJSON(): unknown {
    const { value, error } = attempt(() => this.read());
    return error ? this.text : value;
  }
}

const listOf = (value: unknown): unknown[] => (Array.isArray(value) ? value : []);
const membersIn = (value: unknown) => (isJsonObject(value) ? value : {});
export const memberOf = (value: unknown, name: string) =>
  isJsonObject(value) && Object.hasOwn(value, name) ? value[name] : undefined;

/** With what it refers to, and its `allOf`, written into it. */
function flattened(given: unknown, root: unknown, seen = new Set<unknown>()): JsonObject {
  if (!isJsonObject(given) || seen.has(given)) return {};
  seen.add(given);
  const { $ref, allOf, ...own } = given;
  const pointer = typeof $ref === "string" && /^#(\/|$)/.test($ref) ? $ref.split("/").slice(1) : undefined;
  const target = pointer?.reduce((at, key) => memberOf(at, key.replaceAll("~1", "/").replaceAll("~0", "~")), root);
  const parts = [...[target, ...listOf(allOf)].map((part) => flattened(part, root, seen)), own];
  const properties = Object.fromEntries(parts.flatMap((part) => Object.entries(membersIn(part.properties))));
  const required = parts.flatMap((part) => listOf(part.required));
  return { ...Object.fromEntries(parts.flatMap(Object.entries)), properties, required };
}

function choicesOf(schema: JsonObject, variants: JsonObject[]): Choice[] | undefined {
  const choice = (value: unknown, title?: unknown) => ({
    value,
    label: typeof title === "string" ? title : typeof value === "string" && value ? value : toJson(value, 0),
  });
  if (Array.isArray(schema.enum)) return schema.enum.map((value, at) => choice(value, listOf(schema.enumNames)[at]));
  if ("const" in schema) return [choice(schema.const)];
  if (variants.length > 0 && variants.every((variant) => "const" in variant))
    return variants.map((variant) => choice(variant.const, variant.title));
}

const distinct = (choices: Choice[]) =>
  [...Map.groupBy(choices, ({ value }) => toJson(value)).values()].flatMap(([first]) => first ?? []);

export function shapeOf(given: unknown, root = given, depth = 0): Shape {
  const outer = flattened(given, root);
  const all = listOf(outer.anyOf ?? outer.oneOf).map((variant) => flattened(variant, root));
  const variants = all.filter(({ type }) => type !== "null");
  const { anyOf, oneOf, ...rest } = outer;
  const schema =
    variants.length === 1 && !variants.some((only) => "const" in only)
      ? flattened({ allOf: [variants[0], rest] }, root)
      : outer;
  const types = [schema.type ?? []].flat();
  const base = { schema, isNullable: types.includes("null") || variants.length < all.length };
  const [type, otherType] = types.filter((type) => type !== "null");
  const properties = Object.entries(membersIn(schema.properties));

  const choices = choicesOf(type === "boolean" ? { enum: [true, false], ...schema } : schema, variants);
  if (choices) return { ...base, kind: "choice", choices: distinct(choices) };
  if (otherType || depth > MAX_DEPTH) return { ...base, kind: "json" };
  if (type === "string") return { ...base, kind: "text" };
  if (type === "number" || type === "integer") return { ...base, kind: type };
  if (type === "array" && isJsonObject(schema.items) && !schema.prefixItems)
    return { ...base, kind: "list", item: () => shapeOf(schema.items, root, depth + 1) };
  const takesNothing = depth === 0 && type === "object" && all.length === 0 && !schema.additionalProperties;
  if (properties.length === 0 && !takesNothing) return { ...base, kind: "json" };
  const members = () =>
    properties.map(([name, member]) => ({
      name,
      // Not that of what it refers to, which names a type.
      title: memberOf(member, "title"),
      shape: shapeOf(member, root, depth + 1),
      isRequired: listOf(schema.required).includes(name),
    }));
  return { ...base, kind: "object", members };
}

/** What a value starts as once it is there: its default, or as little as its schema allows. */
export function initial(shape: Shape, budget = { left: MAX_FILLED }): unknown {
  if (shape.schema.default != null) return shape.schema.default;
  if (budget.left-- <= 0) return undefined;
  switch (shape.kind) {
    case "text":
      return "";
    case "list":
      return [];
    case "choice":
      return shape.choices.length === 1 ? shape.choices[0]?.value : undefined;
    case "object": {
      const present = shape.members().filter(({ isRequired, shape }) => isRequired || shape.schema.default != null);
      return Object.fromEntries(present.map(({ name, shape }) => [name, initial(shape, budget)]));
    }
    default:
      return undefined;
  }
}

/** Whether its control can show `value`. If not, as after an edit of the raw JSON, it is shown as JSON. */
export function canShow(shape: Shape, value: unknown): boolean {
  if (value === undefined || (value === null && shape.isNullable)) return true;
  switch (shape.kind) {
    case "text":
      return typeof value === "string";
    case "number":
    case "integer":
      return value instanceof TypedText ? !value.isJson : isNumber(value);
    case "choice":
      return !(value instanceof TypedText) && indexAmong(shape.choices, value) >= 0;
    case "list":
      return Array.isArray(value);
    case "object":
      return isJsonObject(value);
    default:
      return false;
  }
}

export const indexAmong = (choices: Choice[], value: unknown) =>
  choices.findIndex((choice) => toJson(choice.value) === toJson(value));
