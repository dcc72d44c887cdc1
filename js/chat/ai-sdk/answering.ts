import type { Interrupt } from "../../graph/run.ts";
import type { ToolResult } from "../../mcp.ts";

type Settled = { action: "fail" } | { action: "result"; result: ToolResult };

/** By the kind of the interrupt. A time or an event answers the other kinds. */
interface AnswerTo {
  input: unknown;
  approval: { approved: boolean; arguments?: Record<string, unknown>; reason?: string; remember?: "thread" };
  tool: { result: unknown } | { error: string };
  elicitation: { action: "accept" | "decline" | "cancel"; content?: Record<string, unknown> };
  login: Record<string, never>;
  outcome_unknown: { action: "retry" } | Settled;
  diverged: { action: "send" } | Settled;
}

/**
 * The options that have `sendMessage` answer one of a reply's `metadata.interrupts`.
 *
 * @example
 * if (interrupt.kind === "approval") sendMessage(undefined, answering(interrupt, { approved: true, arguments: edited }));
 */
export function answering<Kind extends keyof AnswerTo>(
  interrupt: Pick<Interrupt, "id"> & { kind: Kind },
  answer: AnswerTo[Kind],
): { body: { answers: Record<string, unknown> } } {
  return { body: { answers: { [interrupt.id]: answer ?? null } } };
}
