// How a tool differs from its pin, in the form that both the console and the command line show.

import type { ToolChange } from "waypost";
import { stringify } from "waypost/json";

/** One value that differs. Each side is JSON, and absent if the definition has no such member. */
export interface Difference {
  path: string;
  before?: string;
  after?: string;
}

const isObject = (value: unknown): value is Record<string, unknown> =>
  typeof value === "object" && value !== null && !Array.isArray(value);

const memberOf = (object: Record<string, unknown>, key: string) =>
  Object.hasOwn(object, key) ? object[key] : undefined;

/** What cannot be seen is spelled out, since that is where a server would hide its words. */
const visible = (text: string) =>
  text.replace(/[\p{Cc}\p{Default_Ignorable_Code_Point}]/gu, (sign) => `\\u{${sign.codePointAt(0)?.toString(16)}}`);

function between(before: unknown, after: unknown, path: string[]): Difference[] {
  if (isObject(before) && isObject(after)) {
    const keys = new Set([...Object.keys(after), ...Object.keys(before)]);
    return [...keys].flatMap((key) => between(memberOf(before, key), memberOf(after, key), [...path, key]));
  }
  const [old, current] = [before, after].map((value) => (value === undefined ? undefined : visible(stringify(value))));
  return old === current ? [] : [{ path: visible(path.join(".")), before: old, after: current }];
}

/** For a new tool, all of its definition. For one that has gone, nothing. */
export function differencesOf({ tool, before, after }: ToolChange): Difference[] {
  return after ? between(before ?? { name: tool }, after, []) : [];
}

export const CHANGE_IN_WORDS = { added: "is new", changed: "has changed", removed: "has gone" } as const;
