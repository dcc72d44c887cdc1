import type { WaypostError } from "../error.ts";
import type { ContentBlock, ToolResult } from "../mcp.ts";
import type { Memory } from "../memory.ts";
import type { Model } from "../model/types.ts";
import type { Schema, SchemaOf } from "../schema.ts";
import type { Run } from "./run.ts";
import type { Message, Usage } from "./state.ts";

/** A run's context, where the app has given it no type. */
export type AnyContext = Record<string, unknown>;

/** What `ctx.model` takes. */
export type ModelCall<Output = unknown> = ({ prompt: string | ContentBlock[] } | { messages: Message[] }) & {
  system?: string;
  /** The answer is JSON of this shape. The model is corrected twice; then the call fails with `invalid_output`. */
  outputSchema?: SchemaOf<Output> | Schema;
  /** Default: the agent's, or the config's. */
  model?: Model | Model[];
  /** Whether the run's reader gets its tokens. Default: `true`, except in a hook. */
  stream?: boolean;
};

/** What `ctx.model` gives. */
export interface ModelAnswer<Output = unknown> {
  text: string;
  /** Set if the call has an `outputSchema`. */
  output: Output;
  usage: Usage;
  finishReason?: Message["finishReason"];
}

/** Any compiled graph or agent, with what it takes and gives. */
interface Runnable<Input, Result> {
  invoke(input?: Input): Promise<Result>;
  toMermaid(): string;
}

/**
 * A node's way to do things durably. A resumed node runs from its top, but these methods then give what they gave
 * before, without doing it again. When a node is paused or cancelled, their promises never settle.
 */
export interface NodeContext<Context = AnyContext> {
  /** Calls a tool of the hub. A write is sent at most once. */
  call(name: string, args?: object, options?: { timeoutMs?: number }): Promise<ToolResult>;
  /** Runs `work` and records its value as JSON. A crash inside `work` runs it again. */
  step<Value>(name: string, work: () => Value | Promise<Value>): Promise<Value>;
  /** Pauses the run until someone answers. `value` must be the same each time the node runs. */
  interrupt<Answer = unknown>(value?: unknown): Promise<Answer>;
  /** Pauses the run until this much time has passed. The deadline is recorded once. */
  sleep(ms: number): Promise<void>;
  /** Pauses the run until `send` gives an event of this name. Resolves to its payload. */
  waitFor<Payload = unknown>(name: string): Promise<Payload>;
  /** The same, or `undefined` after the timeout. */
  waitFor<Payload = unknown>(name: string, options: { timeoutMs?: number }): Promise<Payload | undefined>;
  /** Asks a model once, with no tools. */
  model<Output = unknown>(call: ModelCall<Output>): Promise<ModelAnswer<Output>>;
  /** Runs a graph or an agent inside this thread. Its events and interrupts rise, and it has this run's context. */
  run<Input, Result>(
    graph: Runnable<Input, Result>,
    input?: NoInfer<Input>,
  ): Promise<Omit<Result, Exclude<keyof Run<unknown>, "state" | "usage">>>;
  /** Stops the run, whose `stop` then has `code` and `data`. A resume runs this function again. */
  stop(code: string, data?: unknown): Promise<never>;
  /** Sends a `custom` event. Await it to keep to the reader's pace. */
  emit(data: unknown): Promise<void>;
  /** The user's own, across threads. */
  readonly memory: Memory;
  /** What the run was given, or `{}`. */
  readonly context: Readonly<Context>;
  /** Whose run it is: the user of the view that began it. */
  readonly user?: string | undefined;
  /** Aborted when the node is cancelled, timed out or paused. */
  readonly signal: AbortSignal;
  readonly thread: string;
  /** The failure that led here, on an `onError` edge. */
  readonly error: WaypostError | undefined;
}
