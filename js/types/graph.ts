// Generated from `src/graph/mod.rs` by `npm run generate`.

import type { ErrorData } from "./error.ts";

/**
 * How writes join a key's value.
 */
export type BuiltInReducer = "replace" | "append" | "sum" | "merge" | "messages";

/**
 * Where a thread stands.
 */
export type Status = "running" | "done" | "interrupted" | "stopped" | "failed" | "aborted" | "crashed" | "unreadable";

/**
 * Why a run stopped with work left, which a resume goes on with.
 */
export type StopReason = "max_steps" | "max_repeats" | "max_tokens" | "forked" | "requested";

/**
 * What the app's code gave `ctx.stop`.
 */
export type Stop = { code: string; data?: unknown };

/**
 * Where something happened.
 */
export type Place = {
  node: string;
  /**
   * The subgraph nodes above it.
   */
  path?: Array<string>;
};

/**
 * The failure of an optional node, or of one with an `onError` edge.
 */
export type Failure = { node: string; error: ErrorData };

/**
 * How far a thread has come.
 */
export type Position<Interrupt> = {
  interrupts: Interrupt[];
  step: number;
  /**
   * The nodes that have yet to finish.
   */
  next: Array<string>;
  failures: Array<Failure>;
  /**
   * Why it stopped.
   */
  reason?: StopReason;
  /**
   * Set with the reason `requested`.
   */
  stop?: Stop;
  /**
   * Why it failed.
   */
  error?: ErrorData;
};

/**
 * What a run's result has besides its position and its state.
 */
export type RunInfo = {
  status: "done" | "interrupted" | "stopped";
  thread: string;
  /**
   * The W3C trace that all of the run's requests carry. The log does not keep it.
   */
  traceId: string;
};

/**
 * A thread as it is listed, without its state.
 */
export type ThreadInfo = {
  thread: string;
  /**
   * The graph's `name`.
   */
  graph?: string;
  /**
   * The one that it was given, or else the start of its first message.
   */
  title?: string;
  /**
   * `crashed`: its run's lease ran out. `unreadable`: damaged, or from a newer release.
   */
  status: Status;
  /**
   * Milliseconds since 1970.
   */
  updatedAt?: number;
  /**
   * It was exported, and runs here no more.
   */
  sealed?: boolean;
  /**
   * Set if it is `interrupted` only by timers and events, and so needs nobody's answer.
   */
  waiting?: Waiting;
};

/**
 * What led to an entry of a thread's history.
 */
export type StepSource = "input" | "step" | "update";

/**
 * An entry of a thread's history, without its state.
 */
export type StepInfo = {
  step: number;
  source: StepSource;
  /**
   * The nodes that ran in this step.
   */
  nodes: Array<string>;
  next: Array<string>;
};

/**
 * What happens to one task. `seq` is the place in the thread's log of the record that an event
 * tells of.
 */
export type TaskEvent<State, Interrupt> =
  | { type: "node_start" }
  | { type: "custom"; data: unknown }
  | { type: "retry"; attempt: number; error: ErrorData }
  | { type: "update"; seq: number; step: number; update?: Partial<State>; error?: ErrorData }
  | { type: "interrupt"; seq: number; interrupt: Interrupt };

/**
 * A node's own question, from `ctx.interrupt`. Any JSON answers it.
 */
export type InputQuestion = { value: unknown };

/**
 * A write may or may not have run.
 */
export type OutcomeUnknownQuestion = { tool: string; arguments: Record<string, unknown>; cause?: string };

/**
 * The node has run again, and asks for this write but no longer for those in `earlier`, which it
 * had sent.
 */
export type DivergedQuestion = { tool: string; arguments: Record<string, unknown>; earlier: Array<EarlierWrite> };

/**
 * The first release recorded no `tool` or `arguments`.
 */
export type EarlierWrite = { id: string; tool?: string; arguments?: Record<string, unknown> };

/**
 * `ctx.sleep`.
 */
export type TimerQuestion = {
  /**
   * In milliseconds since 1970.
   */
  until: number;
};

/**
 * `ctx.waitFor`.
 */
export type EventQuestion = {
  name: string;
  /**
   * When it times out, in milliseconds since 1970.
   */
  until?: number;
};

/**
 * What a paused thread waits for, if it has no question for a person.
 */
export type Waiting = {
  /**
   * The names of its events, up to eight.
   */
  events: Array<string>;
  /**
   * Its first deadline, in milliseconds since 1970.
   */
  until?: number;
};

/**
 * A schedule, as it is listed.
 */
export type Schedule = {
  id: string;
  /**
   * Without one, it runs once.
   */
  cron?: string;
  timezone?: string;
  /**
   * When it runs next, in milliseconds since 1970. It is in the past while it waits for the
   * thread or for a waker.
   */
  next: number;
  input: unknown;
};
