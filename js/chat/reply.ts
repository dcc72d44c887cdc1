// Turns a run's events into the steps of one reply, in order and once each, whatever the client has seen of them.

import type { Message } from "../graph/state.ts";
import type { ChatEvent } from "./agent.ts";
import { textIn } from "./content.ts";
import { type Call, type Step, settle, stepOf } from "./turns.ts";

export type TextKind = "text" | "reasoning";

export interface Progress {
  progress: number;
  total?: number;
  message?: string;
}

/** One protocol's words for the steps of an agent. */
export interface StepWriter {
  /** `index` counts the reply's steps. */
  beginStep(index: number): void;
  write(kind: TextKind, text: string): void;
  writeInput(call: Pick<Call, "id" | "tool">, text: string): void;
  /** What has been written of this step was wrong. */
  restartStep(): void;
  /** The step's text has all been written. Its files and its calls have not. */
  endStep(step: Step): void;
  progress(call: Call, progress: Progress): void;
  /** `call` has its result. */
  result(call: Call): void;
  /** For the agent that works on `call`. It ends with that call's result. */
  subAgent(call: Call): StepWriter;
}

/** What a client has of a reply. */
export interface Seen {
  /** The {@link signature} of each step. */
  steps: string[];
  /** The ids of the calls that have results. */
  results: string[];
}

export const NOTHING_SEEN: Seen = { steps: [], results: [] };

/** Steps have no ids of their own, and the thread may have them in another order than they were told in. */
export const signature = (text: string, callIds: string[]) => (callIds.length > 0 ? callIds.join() : `"${text}`);

const signatureOf = ({ content, calls }: Step) =>
  signature(
    textIn(content),
    calls.map(({ id }) => id),
  );

type TaskEvent = Extract<ChatEvent, { node: string }>;

/** The agent's node that runs its calls. */
const TOOLS = "tools";

/** The step that is being written. */
interface Written extends Record<TextKind, string> {
  /** The task that writes it. This is not known of one from a snapshot. */
  speaker?: string;
}

export class Reply {
  readonly #writer: StepWriter;
  /** How many nodes of an event's path lie above this agent. */
  readonly #depth: number;
  readonly #told: string[];
  readonly #toldResults: Set<string>;
  /** The calls of the last step that had any, in order. */
  #calls: Call[] = [];
  readonly #open = new Map<string, Call>();
  readonly #subAgents = new Map<string, Reply>();
  #written: Written | undefined;
  /** A chat shows one step at a time, so these are of the tasks that write beside it. */
  #held: TaskEvent[] = [];
  /** A snapshot lacks the start of a call's input, so the rest is of no use. */
  #hasMissedInput = false;

  constructor(writer: StepWriter, seen: Seen, depth = 0) {
    this.#writer = writer;
    this.#depth = depth;
    this.#told = [...seen.steps];
    this.#toldResults = new Set(seen.results);
  }

  /** The calls that have no result yet. */
  get openCalls(): Call[] {
    return [...this.#open.values()];
  }

  /** Tells what is new in `steps`, which are all that the reply has so far. */
  catchUp(steps: Step[], isMidRun = false): void {
    const told = new Map<string, number>();
    for (const each of this.#told) told.set(each, (told.get(each) ?? 0) + 1);
    this.#held = [];
    for (const step of steps) {
      const [own, count] = [signatureOf(step), told.get(signatureOf(step)) ?? 0];
      told.set(own, count - 1);
      if (count <= 0 && step.isPartial && isMidRun) this.#extend(step);
      else if (count <= 0) this.#complete(step);
      if (step.calls.length > 0) this.#calls = step.calls;
      for (const call of step.calls) {
        if (!call.result) this.#open.set(call.id, call);
        else if (!this.#toldResults.has(call.id)) this.#tellResult(call);
      }
    }
    this.#hasMissedInput = isMidRun;
  }

  /** Ends the step that is being written, with what it has. */
  close(): void {
    for (const subAgent of this.#subAgents.values()) subAgent.close();
    const written = this.#written;
    if (written) this.#complete({ reasoning: written.reasoning, content: [written.text], calls: [] });
  }

  hear(event: TaskEvent): void {
    const subAgent = this.#subAgentOf(event);
    const speaker = `${event.branch ?? ""} ${event.node}`;
    if (subAgent) {
      subAgent.hear(event);
    } else if (event.type === "tool_progress") {
      const [call, { progress, total, message }] = [this.#open.get(event.id), event];
      if (call) this.#writer.progress(call, { progress, total, message });
    } else if ((this.#written?.speaker ?? speaker) !== speaker) {
      this.#held.push(event);
    } else if (event.type === "update") {
      this.#finishTask(event.update?.messages, event.error !== undefined);
    } else if (event.type === "retry" || event.type === "fallback") {
      this.#restart();
    } else {
      this.#hearModel(event, speaker);
    }
  }

  #hearModel(event: TaskEvent, speaker: string): void {
    // What a tool asks a model on its own account is not for the user.
    if (event.node === TOOLS && this.#open.size > 0) return;
    if (event.type === "token" || event.type === "reasoning") {
      this.#begin().speaker = speaker;
      this.#write(event.type === "token" ? "text" : "reasoning", event.text);
    } else if (event.type === "tool_input" && !this.#hasMissedInput) {
      this.#begin().speaker = speaker;
      this.#writer.writeInput(event, event.text);
    }
  }

  /** A sub-agent runs as a node of its own name, or inside the node that runs any call. */
  #subAgentOf({ path = [], branch = [] }: TaskEvent): Reply | undefined {
    for (let depth = this.#depth; depth < path.length; depth++) {
      const fits = (call?: Call) => call && this.#open.has(call.id) && [TOOLS, call.tool].includes(path[depth] ?? "");
      const call = [this.#calls[branch[depth] ?? 0], ...this.#calls].find(fits);
      if (!call) continue;
      const subAgent = this.#subAgents.get(call.id) ?? new Reply(this.#writer.subAgent(call), NOTHING_SEEN, depth + 1);
      this.#subAgents.set(call.id, subAgent);
      return subAgent;
    }
  }

  #finishTask(messages: Message | Message[] | undefined, hasFailed: boolean): void {
    if (hasFailed) this.#restart();
    for (const message of [messages ?? []].flat()) {
      const call = message?.role === "tool" && this.#open.get(message.toolCallId ?? "");
      if (call) {
        settle(call, message);
        this.#tellResult(call);
      } else if (message?.role === "assistant") {
        this.#complete(stepOf(message));
      }
    }
    // The node has kept what its model said elsewhere, or not at all.
    if (this.#written?.speaker) this.close();
    for (const event of this.#held.splice(0)) this.hear(event);
  }

  #begin(): Written {
    if (!this.#written) this.#writer.beginStep(this.#told.length);
    this.#written ??= { text: "", reasoning: "" };
    return this.#written;
  }

  #write(kind: TextKind, text: string): void {
    this.#begin()[kind] += text;
    if (text) this.#writer.write(kind, text);
  }

  #restart(): void {
    if (!this.#written) return;
    Object.assign(this.#written, { text: "", reasoning: "" });
    this.#writer.restartStep();
  }

  /** Writes the rest of `step`'s text. */
  #extend({ content, reasoning }: Step): void {
    const [written, text] = [this.#begin(), textIn(content)];
    if (!text.startsWith(written.text)) this.#restart();
    if (!written.text && reasoning.startsWith(written.reasoning)) {
      this.#write("reasoning", reasoning.slice(written.reasoning.length));
    }
    this.#write("text", text.slice(written.text.length));
  }

  #complete(step: Step): void {
    this.#extend(step);
    this.#writer.endStep(step);
    this.#told.push(signatureOf(step));
    this.#written = undefined;
    this.#hasMissedInput = false;
    if (step.calls.length > 0) this.#calls = step.calls;
    for (const call of step.calls) {
      this.#open.set(call.id, call);
      this.#toldResults.delete(call.id);
    }
  }

  #tellResult(call: Call): void {
    this.#subAgents.get(call.id)?.close();
    this.#subAgents.delete(call.id);
    this.#open.delete(call.id);
    this.#toldResults.add(call.id);
    this.#writer.result(call);
  }
}
