// Text that is safe to show, whoever wrote it.

import { stringify } from "waypost/json";

const escaped = (character: string) =>
  character
    .split("")
    .map((unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`)
    .join("");

/** Colours and Windows' line ends are dropped. Whatever else a terminal would obey is spelled out. */
export const printable = (text: string) =>
  text
    // biome-ignore lint/suspicious/noControlCharactersInRegex: they are what it looks for.
    .replace(/\x1b\[[\d;]{0,64}m|\r(?=\n|$)/g, "")
    .replace(/[^\P{Cc}\n\t]|[\p{Bidi_Control}\p{Zl}\p{Zp}]/gu, escaped);

/** JSON that parses to exactly `value`, with nothing invisible in it. */
export function toJson(value: unknown, indent?: number): string {
  return stringify(value, indent).replace(/[^\P{Cc}\n]|[\p{Cf}\p{Zl}\p{Zp}]/gu, escaped);
}

/** For a member that should be text, in what a server sent. */
export const asText = (value: unknown) => (typeof value === "string" ? value : toJson(value));

export function oneLine(text: string, width = Number.POSITIVE_INFINITY): string {
  const line = text.replace(/\s+/g, " ").trim();
  return line.length > width ? `${line.slice(0, width - 1).toWellFormed()}…` : line;
}

/** Indents all lines but the first, so that none of them can pass for a line of our own. */
export const hangingIndent = (text: string, columns: number) => text.replaceAll("\n", `\n${" ".repeat(columns)}`);

/** One paragraph, broken between words to fit `width`, with its later lines indented by `columns`. */
export function wrapped(text: string, columns: number, width: number): string {
  if (!Number.isFinite(width)) return oneLine(text);
  return hangingIndent(
    oneLine(text)
      .replace(new RegExp(`(\\S.{0,${width - columns - 1}}|\\S+)(?: |$)`, "g"), "$1\n")
      .trimEnd(),
    columns,
  );
}

/** In UTC, to the second. An imported thread may have a time that is no date. */
export const isoTime = (time: number) => new Date(time).toJSON()?.replace(/\.\d+/, "") ?? "never";
