import type { ToolChange } from "waypost";
import { CHANGE_IN_WORDS, differencesOf } from "../../common/tool-changes.ts";
import { green, out, red } from "./output.ts";
import { oneLine } from "./text.ts";

export const changeInWords = (server: string, { tool, change }: ToolChange) =>
  oneLine(`${server}: "${tool}" ${CHANGE_IN_WORDS[change]}`);

export function showDifferences(change: ToolChange): void {
  for (const { path, before, after } of differencesOf(change)) {
    if (before !== undefined) out.line("    ", red(`- ${path}: ${before}`));
    if (after !== undefined) out.line("    ", green(`+ ${path}: ${after}`));
  }
}
