// A whole run as AG-UI's events.

import type { Usage } from "../../graph/state.ts";
import type { Ending, Exchange, ReplyWriter } from "../exchange.ts";
import type { Call } from "../turns.ts";
import { isForClient, pageCallId, toAgUiInterrupt } from "./interrupts.ts";
import { stepId, toAgUiMessages, toolCallOf } from "./messages.ts";
import type { AgUiRequest } from "./request.ts";
import { AgUiSteps, type Send } from "./steps.ts";

function usageOf(usage: Usage | undefined) {
  if (!usage) return;
  const { inputTokens, outputTokens, cachedTokens: cachedInputTokens } = usage;
  return [{ inputTokens, outputTokens, totalTokens: inputTokens + outputTokens, cachedInputTokens }];
}

function outcomeOf({ status, thread, interrupts }: Ending, pageCalls: Call[]): object {
  const asked = interrupts.filter(isForClient).map(toAgUiInterrupt);
  if (asked.length > 0) return { outcome: { type: "interrupt", interrupts: asked } };
  const pendingToolCallIds = pageCalls.length > 0 ? pageCalls.map(({ id }) => id) : undefined;
  const outcome = status === "aborted" ? { type: "cancelled" } : { type: "success", pendingToolCallIds };
  return { outcome, result: { status, reason: thread?.reason, output: thread?.output } };
}

export class AgUiWriter extends AgUiSteps implements ReplyWriter {
  readonly #send: Send;
  readonly #request: AgUiRequest;
  readonly #replyId: string;

  constructor(send: Send, request: AgUiRequest, { plan, before }: Exchange) {
    super(send, plan.turn.replyId);
    this.#send = send;
    this.#request = request;
    this.#replyId = plan.turn.replyId;
    send({ type: "RUN_STARTED", threadId: request.threadId, runId: request.runId });
    // A client that has been reloaded has nothing to put the reply after.
    if (request.messages.length === 0 && plan.turn.said) {
      this.#sendMessages(toAgUiMessages([...before.turns.slice(0, -1), { ...plan.turn, steps: [] }]));
    }
  }

  /** Data of the form `{ name, value }` keeps its own name. */
  custom(data: unknown): void {
    const { name, value, ...others } = (typeof data === "object" ? (data ?? {}) : {}) as Record<string, unknown>;
    const isNamed = typeof name === "string" && value !== undefined && Object.keys(others).length === 0;
    this.#send({ type: "CUSTOM", ...(isNamed ? { name, value } : { name: "custom", value: data ?? null }) });
  }

  finish(ending: Ending): void {
    const { thread, turns, interrupts, openCalls, error } = ending;
    this.suspendSubAgents();
    const forPage = interrupts.filter((interrupt) => interrupt.kind === "tool");
    const pageCalls = forPage.map((each): Call => ({ id: pageCallId(each), tool: each.tool, input: each.arguments }));
    const standIns = pageCalls.filter(({ id }) => !openCalls.some((call) => call.id === id));
    const standInStep = this.#sendStandIns(standIns, turns.at(-1)?.steps.length ?? 0);
    const { messages, ...state } = thread?.state ?? {};
    if (Object.keys(state).length > 0) this.#send({ type: "STATE_SNAPSHOT", snapshot: state });
    if (Array.isArray(messages)) this.#sendMessages([...toAgUiMessages(turns), ...standInStep]);

    const { threadId, runId } = this.#request;
    const last = error
      ? { type: "RUN_ERROR", ...error }
      : { type: "RUN_FINISHED", threadId, runId, ...outcomeOf(ending, pageCalls) };
    this.#send({ ...last, usage: usageOf(ending.usage) });
  }

  /** Shows the calls for the page that the conversation does not have. Gives the message that they are in. */
  #sendStandIns(calls: Call[], index: number): object[] {
    if (calls.length === 0) return [];
    this.beginStep(index);
    this.endStep({ reasoning: "", content: [], calls });
    return [{ id: stepId(this.#replyId, index), role: "assistant", toolCalls: calls.map(toolCallOf) }];
  }

  /** The client's own instructions are no part of the thread, but a snapshot without them would take them from it. */
  #sendMessages(messages: object[]): void {
    const own = this.#request.messages.filter(({ role }) => role === "system" || role === "developer");
    this.#send({ type: "MESSAGES_SNAPSHOT", messages: [...own, ...messages] });
  }
}
