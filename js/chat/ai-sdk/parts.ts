// How calls and files look in the AI SDK, both in a stream and in a stored message.

import type { Interrupt } from "../../graph/run.ts";
import { type ChatFile, textIn, urlOf } from "../content.ts";
import type { Call, Result } from "../turns.ts";

/** A server's tools are not known when the page is written, and the app's own are. */
export const isDynamic = (tool: string) => tool.includes("__");

export const filePart = (file: ChatFile) => ({ type: "file" as const, mediaType: file.mediaType, url: urlOf(file) });

/** A thread keeps results as text, and a page draws from the object that its tool gave. */
export function outputOf({ content }: Result): unknown {
  const text = textIn(content);
  try {
    return /^[[{]/.test(text) ? JSON.parse(text) : text;
  } catch {
    return text;
  }
}

/** The two kinds that the AI SDK has states of a tool's part for. */
export type CallQuestion = Extract<Interrupt, { kind: "approval" | "tool" }>;

export const isCallQuestion = (interrupt: Interrupt): interrupt is CallQuestion =>
  interrupt.kind === "approval" || interrupt.kind === "tool";

/** Whether it asks about `call` itself, and not about one that the call's tool or sub-agent makes. */
export const isAbout = (question: CallQuestion, call: Call) =>
  question.toolCallId === call.id && question.tool === call.tool;

const STAND_IN = "asked-";

/** The id of the part that shows a question about a call which the reply does not have. */
export const standInId = (question: Pick<Interrupt, "id">) => STAND_IN + question.id;

export const isStandIn = (toolCallId: string) => toolCallId.startsWith(STAND_IN);
