// The members of a client's request, as they are checked.

import { isRecord } from "../check/plain.ts";
import { publicError } from "./errors.ts";

export type Members = Record<string, unknown>;

const invalid = (path: string, problem: string) => publicError(`The request is not valid: ${path} ${problem}.`);

export function objectAt(value: unknown, path: string): Members {
  if (isRecord(value)) return value as Members;
  throw invalid(path, "must be an object");
}

/** One that is left out is empty. */
export function objectsAt(value: unknown, path: string): Members[] {
  if (!Array.isArray(value ?? [])) throw invalid(path, "must be a list");
  return ((value ?? []) as unknown[]).map((item, index) => objectAt(item, `${path}[${index}]`));
}

export function textAt(value: unknown, path: string): string {
  if (typeof value === "string") return value;
  throw invalid(path, "must be text");
}

export function idAt(value: unknown, path: string): string {
  if (!textAt(value, path)) throw invalid(path, "is empty");
  if (!(value as string).isWellFormed()) throw invalid(path, "has a lone surrogate");
  return value as string;
}

/** The messages at the end that are the user's. */
export const lastOfUser = (messages: Members[]): Members[] =>
  messages.slice(messages.findLastIndex(({ role }) => role === "assistant" || role === "tool") + 1).filter(isOfUser);

const isOfUser = ({ role }: Members) => role === "user";
