// The steps of an agent, or of a sub-agent, as AG-UI's events.

import { filesIn } from "../content.ts";
import type { Progress, StepWriter, TextKind } from "../reply.ts";
import type { Call, Step } from "../turns.ts";
import { argumentsOf, partsOf, reasoningId, resultId, stepId } from "./messages.ts";

export type Send = (event: { type: string; [member: string]: unknown }) => void;

export class AgUiSteps implements StepWriter {
  readonly #send: Send;
  readonly #replyId: string;
  /** Set for a sub-agent. */
  readonly #subagentRunId: string | undefined;
  #messageId = "";
  #openText: TextKind | undefined;
  /** What has been sent of the arguments of this step's calls. */
  readonly #openCalls = new Map<string, string>();
  readonly #subAgents = new Map<string, AgUiSteps>();

  constructor(send: Send, replyId: string, subagentRunId?: string) {
    this.#send = subagentRunId ? (event) => send({ subagentRunId, ...event }) : send;
    this.#replyId = replyId;
    this.#subagentRunId = subagentRunId;
  }

  beginStep(index: number): void {
    this.#messageId = stepId(this.#replyId, index);
  }

  write(kind: TextKind, delta: string): void {
    const messageId = kind === "text" ? this.#messageId : reasoningId(this.#messageId);
    if (this.#openText !== kind) {
      this.#endText();
      this.#openText = kind;
      if (kind === "reasoning") this.#send({ type: "REASONING_START", messageId });
      const type = kind === "text" ? "TEXT_MESSAGE_START" : "REASONING_MESSAGE_START";
      this.#send({ type, messageId, role: kind === "text" ? "assistant" : "reasoning" });
    }
    this.#send({ type: kind === "text" ? "TEXT_MESSAGE_CONTENT" : "REASONING_MESSAGE_CONTENT", messageId, delta });
  }

  writeInput(call: Pick<Call, "id" | "tool">, delta: string): void {
    const toolCallId = this.#idOf(call);
    if (!this.#openCalls.has(call.id)) {
      this.#send({ type: "TOOL_CALL_START", toolCallId, toolCallName: call.tool, parentMessageId: this.#messageId });
    }
    this.#openCalls.set(call.id, (this.#openCalls.get(call.id) ?? "") + delta);
    if (delta) this.#send({ type: "TOOL_CALL_ARGS", toolCallId, delta });
  }

  /** AG-UI cannot take text back. So it goes on in a new message, and the run's last snapshot drops the old text. */
  restartStep(): void {
    this.#endAll();
    this.#messageId += "-again";
  }

  endStep({ content, calls }: Step): void {
    this.#endText();
    for (const call of calls) if (!this.#openCalls.get(call.id)) this.writeInput(call, argumentsOf(call));
    this.#endAll();
    // An assistant's message holds only text.
    const files = filesIn(content);
    if (files.length > 0) this.#activity(`${this.#messageId}-files`, "files", { parts: partsOf(files) });
  }

  progress(call: Call, progress: Progress): void {
    this.#activity(`${resultId(this.#replyId, call)}-progress`, "progress", {
      toolCallId: this.#idOf(call),
      ...progress,
    });
  }

  result(call: Call): void {
    this.#endSubAgent(call.id, "success");
    const [messageId, content] = [resultId(this.#replyId, call), partsOf(call.result?.content ?? [])];
    this.#send({ type: "TOOL_CALL_RESULT", messageId, toolCallId: this.#idOf(call), content, role: "tool" });
  }

  subAgent(call: Call): StepWriter {
    // It begins anew in each run that it has a part in.
    const subagentRunId = crypto.randomUUID();
    const above = { parentToolCallId: this.#idOf(call), parentSubagentRunId: this.#subagentRunId };
    this.#send({ type: "SUBAGENT_STARTED", subagentRunId, name: call.tool, ...above });
    const steps = new AgUiSteps(this.#send, subagentRunId, subagentRunId);
    this.#subAgents.set(call.id, steps);
    return steps;
  }

  /** The client fails a run that ends while one is active. */
  suspendSubAgents(): void {
    for (const id of [...this.#subAgents.keys()]) this.#endSubAgent(id, "suspended");
  }

  #endSubAgent(callId: string, type: "success" | "suspended"): void {
    const steps = this.#subAgents.get(callId);
    if (!steps) return;
    steps.suspendSubAgents();
    steps.#send({ type: "SUBAGENT_FINISHED", outcome: { type } });
    this.#subAgents.delete(callId);
  }

  /** Each agent's model numbers its own calls, and the client has one list of them. */
  #idOf({ id }: Pick<Call, "id">): string {
    return this.#subagentRunId ? `${this.#subagentRunId}-${id}-call` : id;
  }

  #activity(messageId: string, activityType: string, content: object): void {
    this.#send({ type: "ACTIVITY_SNAPSHOT", messageId, activityType, content });
  }

  #endText(): void {
    if (this.#openText === "text") this.#send({ type: "TEXT_MESSAGE_END", messageId: this.#messageId });
    if (this.#openText === "reasoning") {
      const messageId = reasoningId(this.#messageId);
      this.#send({ type: "REASONING_MESSAGE_END", messageId });
      this.#send({ type: "REASONING_END", messageId });
    }
    this.#openText = undefined;
  }

  #endAll(): void {
    this.#endText();
    for (const id of this.#openCalls.keys()) this.#send({ type: "TOOL_CALL_END", toolCallId: this.#idOf({ id }) });
    this.#openCalls.clear();
  }
}
