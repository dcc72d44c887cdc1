import type { ToolChange } from "waypost";
import { CHANGE_IN_WORDS, differencesOf } from "../../common/tool-changes.ts";
import { green, out, red } from "./output.ts";
import { oneLine, toJson } from "./text.ts";

export const changeInWords = (server: string, { tool, change }: ToolChange) =>
  oneLine(`${server}: "${tool}" ${CHANGE_IN_WORDS[change]}`);

/** Nothing is cut, and what is invisible is spelled out, since that is where a server would hide its words. */
export function showDifferences(change: ToolChange): void {
  const visible = (text: string) => text.replace(/[\p{Cf}\p{Cc}]/gu, (character) => toJson(character).slice(1, -1));
  for (const { path, before, after } of differencesOf(change)) {
    if (before !== undefined) out.line("    ", red(visible(`- ${path}: ${before}`)));
    if (after !== undefined) out.line("    ", green(visible(`+ ${path}: ${after}`)));
  }
}
