// What has been typed for each thread and not sent. It outlasts a reload.

import { attempt } from "../lib/attempt.ts";
import { unsentTexts } from "./settings.ts";

export const readDraft = (key: string) => unsentTexts.peek()[key] ?? "";

/** One that is too long for the browser's storage is still in its box. */
export function keepDraft(key: string, text: string): void {
  const { [key]: old = "", ...others } = unsentTexts.peek();
  if (text !== old) attempt(() => (unsentTexts.value = text ? { ...others, [key]: text } : others));
}
