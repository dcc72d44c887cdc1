// Interrupts as an AG-UI client draws and answers them.

import { isRecord } from "../../check/plain.ts";
import type { Interrupt } from "../../graph/run.ts";

/** The client's answer to one interrupt. */
export interface ResumeEntry {
  id: string;
  isCancelled: boolean;
  payload: unknown;
}

/** A call that the page answers is no interrupt in AG-UI, and a wait is nobody's to answer. */
export const isForClient = ({ kind }: Interrupt) => !["tool", "timer", "event"].includes(kind);

/** The id of the call that the page answers. A sub-agent's calls are not in the conversation, so it gets one of its own. */
export const pageCallId = ({ id, path, toolCallId }: Interrupt) => (path || !toolCallId ? `asked-${id}` : toolCallId);

const objectOf = (properties: object, ...required: string[]) => ({ type: "object", properties, required });

const actionOf = (...actions: string[]) => ({ action: { type: "string", enum: actions } });

function wordsOf(interrupt: Interrupt): { message?: string; responseSchema?: object } {
  switch (interrupt.kind) {
    case "approval": {
      const answer = { approved: { type: "boolean" }, editedArgs: { type: "object" }, reason: { type: "string" } };
      return { message: `Allow ${interrupt.tool}?`, responseSchema: objectOf(answer, "approved") };
    }
    case "elicitation": {
      const content = (interrupt.request as { requestedSchema?: object }).requestedSchema;
      const answer = { ...actionOf("accept", "decline", "cancel"), content };
      return { message: interrupt.request.message, responseSchema: objectOf(answer, "action") };
    }
    case "login":
      return { message: `Please log in to ${interrupt.server}.`, responseSchema: objectOf({}) };
    case "outcome_unknown":
    case "diverged": {
      const [again, message] =
        interrupt.kind === "diverged"
          ? ["send", `${interrupt.tool} is to be called, but an earlier attempt made other calls.`]
          : ["retry", `${interrupt.tool} may or may not have taken effect.`];
      const answer = { ...actionOf(again, "fail", "result"), result: { type: "object" } };
      return { message, responseSchema: objectOf(answer, "action") };
    }
    case "input":
      return { message: typeof interrupt.value === "string" ? interrupt.value : undefined };
    default:
      return {};
  }
}

export function toAgUiInterrupt(interrupt: Interrupt): object {
  const { id, kind, ...metadata } = interrupt;
  return { id, reason: kind, toolCallId: interrupt.toolCallId, ...wordsOf(interrupt), metadata };
}

export function answerOf({ isCancelled, payload }: ResumeEntry, { kind }: Interrupt): unknown {
  // An approval reads `approved`, and the other kinds read `action` or `error`.
  if (isCancelled && kind === "tool") return { error: "The user cancelled this call." };
  if (isCancelled) return { approved: false, action: kind === "elicitation" ? "cancel" : "fail" };
  if (kind !== "approval" || !isRecord(payload)) return payload ?? {};
  const { editedArgs, ...answer } = payload;
  return { ...answer, arguments: editedArgs ?? answer.arguments };
}
