// What both the console and the command line must know of a run's interrupts.

import type { Interrupt } from "waypost";
import { stringify } from "waypost/json";

/** Whether each kind asks about something that has not been done yet, as opposed to a write that was sent. */
const ASKS_BEFORE_ACTING: Record<Interrupt["kind"], boolean> = {
  approval: true,
  input: true,
  tool: true,
  elicitation: true,
  login: true,
  timer: true,
  event: true,
  outcome_unknown: false,
  diverged: false,
};

/** Dropping any other interrupt would lose the knowledge that a write may have taken effect. */
export const isSafeToDrop = ({ kind }: Interrupt) => ASKS_BEFORE_ACTING[kind] === true;

/** A time or an event ends it, and no person answers it. */
export type Wait = Extract<Interrupt, { kind: "timer" | "event" }>;

export const isWait = (interrupt: Interrupt): interrupt is Wait =>
  interrupt.kind === "timer" || interrupt.kind === "event";

/** Such as `waits for "paid" until …`. `show` writes a time. */
export function waitInWords(events: string[], until: number | undefined, show: (time: number) => string): string {
  const names = events.map((name) => stringify(name)).join(", ");
  return [events.length > 0 ? `waits for ${names}` : "sleeps", until !== undefined && `until ${show(until)}`]
    .filter(Boolean)
    .join(" ");
}

export const eventsOf = (wait: Wait) => (wait.kind === "event" ? [wait.name] : []);

/** Identifies a call by its tool and arguments, since an approval and a `tool_start` event share no id. */
export const signatureOf = (tool: string, args: unknown) => stringify([tool, args]);

/** The signature of the approved call, if `answer` approves it with other arguments than those proposed. */
export function editedCall(interrupt: Interrupt, answer: unknown): string | undefined {
  const edited = (answer as { arguments?: unknown } | null | undefined)?.arguments;
  if (interrupt.kind !== "approval" || !edited) return;
  const approved = signatureOf(interrupt.tool, edited);
  return approved === signatureOf(interrupt.tool, interrupt.arguments) ? undefined : approved;
}

/** The answer that gives a call `text` as its result, so that the call is not sent. */
export const resultAnswer = (text: string) => ({ action: "result", result: { content: [{ type: "text", text }] } });
