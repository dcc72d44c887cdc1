// A reply as the chunks of the AI SDK's UI message stream.
//
// Every call is marked `providerExecuted`, or the client would take it for its own to answer. A call that the page is to
// answer loses that mark when the run has paused for it, and gets it back with its result.

import { filesIn, textIn } from "../content.ts";
import type { Ending, Exchange, ReplyWriter } from "../exchange.ts";
import type { Progress, StepWriter, TextKind } from "../reply.ts";
import type { Call, Step } from "../turns.ts";
import {
  type CallQuestion,
  filePart,
  isAbout,
  isCallQuestion,
  isDynamic,
  isStandIn,
  outputOf,
  standInId,
} from "./parts.ts";
import type { ClientPart } from "./request.ts";
import { subAgentWriter } from "./sub-agent.ts";
import type { Chunk } from "./types.ts";

export class UiMessageWriter implements ReplyWriter {
  readonly #send: (chunk: Chunk) => void;
  /** The client's parts that wait for an answer, or whose answer has had no result yet. By their calls' ids. */
  readonly #asked: Map<string, ClientPart>;
  /** The calls of the client's last step. */
  readonly #inLastStep: Set<string>;
  #openText: { kind: TextKind; id: string } | undefined;
  #texts = 0;

  /** `parts` are the calls in the client's copy of the reply. */
  constructor(send: (chunk: Chunk) => void, { plan }: Exchange, parts: ClientPart[]) {
    const isAsked = ({ state, providerExecuted }: ClientPart) =>
      String(state).startsWith("approval-") || !providerExecuted;
    this.#send = send;
    this.#asked = new Map(parts.filter(isAsked).map((part) => [part.toolCallId, part]));
    this.#inLastStep = new Set(parts.filter((part) => part.isInLastStep).map((part) => part.toolCallId));
    const messageMetadata = plan.action === "show" ? undefined : { status: "running", interrupts: [] };
    send({ type: "start", messageId: plan.turn.replyId, messageMetadata });
  }

  beginStep(): void {
    this.#inLastStep.clear();
    this.#send({ type: "start-step" });
  }

  write(kind: TextKind, delta: string): void {
    if (this.#openText?.kind !== kind) {
      this.#endText();
      this.#openText = { kind, id: String(this.#texts++) };
      this.#send({ type: `${kind}-start`, id: this.#openText.id });
    }
    this.#send({ type: `${kind}-delta`, id: this.#openText.id, delta });
  }

  writeInput({ id, tool }: Pick<Call, "id" | "tool">, inputTextDelta: string): void {
    if (!this.#inLastStep.has(id)) this.#sendCall("tool-input-start", id, tool);
    if (inputTextDelta) this.#send({ type: "tool-input-delta", toolCallId: id, inputTextDelta });
  }

  restartStep(): void {
    this.#openText = undefined;
    this.#inLastStep.clear();
    this.#send({ type: "reset-step" });
  }

  endStep({ content, calls }: Step): void {
    this.#endText();
    for (const file of filesIn(content)) this.#send(filePart(file));
    for (const call of calls) this.#sendInput(call);
    this.#send({ type: "finish-step" });
  }

  progress(call: Call, output: Progress): void {
    this.#settleApproval(call.id, true);
    this.#send({ type: "tool-output-available", toolCallId: call.id, output, preliminary: true });
  }

  result(call: Call): void {
    const { id: toolCallId, result = { outcome: "ok", content: [] } } = call;
    if (result.outcome === "refused") {
      // The client draws a denial only with the approval that it came of.
      if (!this.#asked.get(toolCallId)?.approval) this.#askApproval(toolCallId, toolCallId);
      this.#settleApproval(toolCallId, false);
      this.#send({ type: "tool-output-denied", toolCallId });
      return;
    }
    this.#settleApproval(toolCallId, true);
    if (call.isEdited && this.#inLastStep.has(toolCallId)) this.#sendInput(call);
    const outcome =
      result.outcome === "ok"
        ? { type: "tool-output-available", output: outputOf(result) }
        : { type: "tool-output-error", errorText: textIn(result.content) };
    this.#send({ ...outcome, toolCallId, providerExecuted: true });
    for (const file of filesIn(result.content)) this.#send(filePart(file));
  }

  subAgent(call: Call): StepWriter {
    return subAgentWriter(call, this.#send);
  }

  /** Data that is a `data-` part already keeps its own type and id. */
  custom(data: unknown): void {
    const { type, id, data: inner = null, transient } = (data ?? {}) as Partial<Chunk>;
    const own = { id: typeof id === "string" ? id : undefined, data: inner, transient: transient === true };
    this.#send(typeof type === "string" && type.startsWith("data-") ? { type, ...own } : { type: "data-custom", data });
  }

  finish({ status, usage, interrupts, openCalls, error }: Ending): void {
    this.#ask(interrupts.filter(isCallQuestion), openCalls);
    const messageMetadata = { status, usage, interrupts };
    if (status === "aborted" || error) {
      this.#send({ type: "message-metadata", messageMetadata });
      this.#send(error ? { type: "error", errorText: error.message } : { type: "abort" });
      return;
    }
    const finishReason = { done: "stop", interrupted: "tool-calls" }[status as string] ?? "other";
    this.#send({ type: "finish", finishReason, messageMetadata });
  }

  /** Brings the parts in line with the `questions` that are open now. */
  #ask(questions: CallQuestion[], openCalls: Call[]): void {
    const unshown = new Set(questions);
    for (const part of [...this.#asked.values()]) {
      const question = questions.find((each) => isShownBy(each, part));
      if (question) unshown.delete(question);
      else this.#moveOn(part, openCalls);
    }
    const standIns: CallQuestion[] = [];
    for (const question of unshown) {
      const call = openCalls.find((each) => isAbout(question, each) && this.#inLastStep.has(each.id));
      if (call) this.#sendQuestion(question, call.id);
      else standIns.push(question);
    }
    // The client sends answers by itself only when every call of its last step is settled, and the outer one is not.
    if (standIns.length > 0) this.beginStep();
    for (const question of standIns) this.#sendQuestion(question, standInId(question));
  }

  /** A client would send again and again the answer in a part that stays as it is. */
  #moveOn({ toolCallId, approval }: ClientPart, openCalls: Call[]): void {
    const call = openCalls.find(({ id }) => id === toolCallId);
    if (!call && !isStandIn(toolCallId)) return;
    const isRefused = approval?.approved === false;
    // Of the states that may follow an approval, only a preliminary output says that the call has yet to end.
    const preliminary = call && true;
    this.#settleApproval(toolCallId, !isRefused);
    const type = isRefused ? "tool-output-denied" : "tool-output-available";
    this.#send({ type, toolCallId, output: null, providerExecuted: true, preliminary });
  }

  #sendQuestion({ id, kind, tool, arguments: input }: CallQuestion, toolCallId: string): void {
    this.#sendCall("tool-input-available", toolCallId, tool, { input, providerExecuted: kind !== "tool" });
    if (kind === "approval") this.#askApproval(toolCallId, id);
  }

  #askApproval(toolCallId: string, id: string): void {
    this.#asked.set(toolCallId, { toolCallId, state: "approval-requested", approval: { id }, isInLastStep: true });
    this.#send({ type: "tool-approval-request", toolCallId, approvalId: id });
  }

  /** The answer may have come from another tab, or have been another than this client's. */
  #settleApproval(toolCallId: string, approved: boolean): void {
    const approval = this.#asked.get(toolCallId)?.approval;
    this.#asked.delete(toolCallId);
    if (typeof approval?.id !== "string" || approval.approved === approved) return;
    this.#send({ type: "tool-approval-response", approvalId: approval.id, approved });
  }

  #sendInput({ id, tool, input }: Call): void {
    this.#sendCall("tool-input-available", id, tool, { input });
  }

  #sendCall(type: string, toolCallId: string, toolName: string, more?: object): void {
    this.#inLastStep.add(toolCallId);
    this.#send({ type, toolCallId, toolName, dynamic: isDynamic(toolName), providerExecuted: true, ...more });
  }

  #endText(): void {
    if (this.#openText) this.#send({ type: `${this.#openText.kind}-end`, id: this.#openText.id });
    this.#openText = undefined;
  }
}

function isShownBy(question: CallQuestion, { toolCallId, approval, providerExecuted }: ClientPart): boolean {
  if (question.kind === "approval") return approval?.id === question.id;
  return !providerExecuted && [question.toolCallId, standInId(question)].includes(toolCallId);
}
