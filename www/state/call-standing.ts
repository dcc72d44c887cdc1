// How each tool call stands, from what the thread has stored and the events of the run that is going on.

import type { AuditEntry, Message } from "waypost";
import { textOf } from "../lib/messages.ts";
import { type Call, RUN_CODE, type RunView } from "./run-view.ts";

export type Standing = "running" | "done" | "failed" | "refused" | "in doubt" | "not run" | "waiting" | "open";

/** How the results begin that the engine writes in a tool's place. They are part of the stored format. */
const ENGINE_RESULTS: [string, Standing][] = [
  ["Error (approval_refused)", "refused"],
  ["Error (outcome_unknown)", "in doubt"],
  ["The run ended before this call had a result.", "in doubt"],
  ["This call did not run", "not run"],
];

const BY_CODE: Record<string, Standing> = { approval_refused: "refused", outcome_unknown: "in doubt" };
export const BY_OUTCOME = { ok: "done", error: "failed", refused: "refused", unknown: "in doubt" } as const;

export function standingOf({ id, result, error, isRunning, outcome }: Call, view: RunView): Standing {
  if (result) {
    const text = textOf(result.content);
    return result.isError ? (ENGINE_RESULTS.find(([start]) => text.startsWith(start))?.[1] ?? "failed") : "done";
  }
  if (error) return BY_CODE[error.code] ?? "failed";
  if (isRunning) return "running";
  if (outcome) return BY_OUTCOME[outcome];
  if (writesInDoubt(view).some(({ toolCallId }) => toolCallId === id)) return "in doubt";
  return view.stored?.interrupts.some(({ toolCallId }) => toolCallId === id) ? "waiting" : "open";
}

/** The writes of the unfinished step that were sent, and that neither their server nor a person has spoken for. */
export function writesInDoubt({ audit, stored }: RunView): AuditEntry[] {
  if (!stored || stored.status === "done") return [];
  const asked = stored.interrupts.flatMap((each) => (each.kind === "outcome_unknown" ? [each.tool] : []));
  const settledAt = audit.findLastIndex(({ type, kind }) => type === "answer" && kind === "outcome_unknown");
  const isOpen = ({ tool = "", node, path = [node] }: AuditEntry, index: number) =>
    asked.includes(tool) ||
    (stored.status !== "interrupted" && index > settledAt && stored.next.includes(path[0] ?? node));
  return audit.filter((entry, index) => entry.outcome === "unknown" && isOpen(entry, index));
}

/** The calls that the script in `messages[index]` has made. Some models use a call's id again in a later turn. */
export function callsOfScript(id: string, index: number, messages: Message[], view: RunView): Call[] {
  const hasScript = ({ toolCalls }: Message) => toolCalls?.some((call) => call.id === id && call.name === RUN_CODE);
  let scriptsBefore = messages.slice(0, index).filter(hasScript).length;
  const calls: Call[] = [];
  for (const { type, toolCallId, tool = "", arguments: args, outcome } of view.audit) {
    if (type !== "call" || toolCallId !== id) continue;
    if (tool === RUN_CODE) scriptsBefore--;
    else if (scriptsBefore === 0) calls.push({ id: `${id}/${calls.length}`, tool, arguments: args, outcome });
  }
  const isLatest = messages.findLastIndex(hasScript) === index;
  return isLatest ? [...calls, ...view.innerCalls.filter(({ toolCallId }) => toolCallId === id)] : calls;
}
