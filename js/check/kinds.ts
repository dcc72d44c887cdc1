// What an option may be. Each of these is given a value that is set, and throws if it is of another kind.

import { WaypostError } from "../error.ts";
import { parse, stringify } from "../json.ts";
import { mistake, wrongType } from "./mistake.ts";
import { checkPlain, isRecord } from "./plain.ts";

export type Kind = (value: unknown, path: string) => void;

/** The core checks its type and its range. */
export const plain: Kind = (value, path) => {
  if (typeof value !== "string" && typeof value !== "boolean" && !Number.isFinite(value)) checkPlain(value, path);
};

/** Any value will do. */
export const anything: Kind = () => {};

export const text: Kind = (value, path) => {
  if (typeof value !== "string") throw wrongType(path, "a string", value);
};

export const duration: Kind = (value, path) => {
  if (!Number.isFinite(value)) throw wrongType(path, "a number of milliseconds", value);
};

export const flag: Kind = (value, path) => {
  if (typeof value !== "boolean") throw wrongType(path, "true or false", value);
};

/** Names something that is stored. UTF-8 has no lone surrogates, so ids that differed only in those would be one. */
export const id: Kind = (value, path) => {
  plain(value, path);
  const written = typeof value === "string" ? value : parse(stringify(value));
  if (typeof written !== "string" || written.isWellFormed()) return;
  const hint = "Do not cut an id in the middle of a character.";
  throw new WaypostError({ code: "invalid_input", message: `${path} has a lone surrogate`, hint });
};

export const callable: Kind = (value, path) => {
  if (typeof value !== "function") throw wrongType(path, "a function", value);
};

export const record: Kind = (value, path) => {
  if (!isRecord(value)) throw wrongType(path, "an object", value);
};

/** A string, a `URL` or a page's `location`. */
export const address: Kind = (value, path) => {
  const href = typeof value === "string" ? value : (value as URL | undefined)?.href;
  if (typeof href !== "string") throw wrongType(path, "a string or a URL", value);
};

/** Goes by methods and not by class, so that an app's own objects and those of another realm pass. */
export function withMethods(expected: string, methods: string[], hint: string): Kind {
  return (value, path) => {
    const lacking = methods.filter(
      (name) => typeof (value as Record<string, unknown> | undefined)?.[name] !== "function",
    );
    if (lacking.length === methods.length) throw wrongType(path, expected, value, hint);
    if (lacking.length > 0) throw mistake(path, `must be ${expected}, but has no method ${lacking[0]}`, hint);
  };
}

export const store = withMethods(
  "a store",
  ["get", "list", "commit"],
  'Pass memoryStore(), or for a file sqliteStore(path) from "waypost/node". See docs/storage.md.',
);

export const sandbox: Kind = (value, path) => {
  if (typeof (value as Record<string, unknown> | null)?.["~load"] === "function") return;
  throw wrongType(path, "what codeMode() gives", value, 'Pass codeMode(), from "waypost/code".');
};

export const signal: Kind = (value, path) => {
  const { aborted, addEventListener, removeEventListener } = value as AbortSignal;
  const listens = typeof addEventListener === "function" && typeof removeEventListener === "function";
  if (typeof aborted === "boolean" && listens) return;
  throw wrongType(path, "an AbortSignal", value, "Pass the `signal` of an AbortController.");
};

/** Lets `false` pass too, for an option that is written as `condition && value`. */
export function orOff(kind: Kind): Kind {
  return (value, path) => value === false || kind(value, path);
}

export function orFunction(kind: Kind): Kind {
  return (value, path) => typeof value === "function" || kind(value, path);
}
