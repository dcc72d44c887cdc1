// What a chat needs of an agent, be it local or remote.

import { wrongType } from "../check/mistake.ts";
import type { ErrorData } from "../error.ts";
import type { Answers, OnThread } from "../graph/graph.ts";
import type { AnyRunOptions } from "../graph/options.ts";
import type { AuditEntry, RunEvent, ThreadState } from "../graph/run.ts";
import type { Message, Usage } from "../graph/state.ts";

/** An agent, or a compiled graph whose state has `messages`. It may be a remote one. */
export interface ChatAgent {
  getState(options: OnThread): Promise<unknown>;
  stream(input: never, options: never): AsyncIterable<unknown>;
}

export interface ChatState {
  /** A graph without them has only a state to show. */
  messages?: Message[];
}

export type ChatThread = ThreadState<ChatState> & { usage?: Usage; output?: unknown };

export type ChatEvent = RunEvent<ChatState> | { type: "error"; error: ErrorData };

type RunOptions = AnyRunOptions & OnThread & { detach?: boolean; idempotencyKey?: string };

export interface Runs {
  getState(options: OnThread): Promise<ChatThread>;
  audit(options: OnThread): Promise<AuditEntry[]>;
  stream(input: unknown, options: RunOptions): AsyncGenerator<ChatEvent, void>;
  streamResume(answers: Answers, options: RunOptions): AsyncGenerator<ChatEvent, void>;
  follow(options: Pick<RunOptions, "thread" | "signal" | "events">): AsyncGenerator<ChatEvent, void>;
  cancel(options: OnThread): Promise<unknown>;
  /** Whether a new thread would hold a conversation. A remote agent cannot tell, and is taken to. */
  hasMessages?(): Promise<boolean>;
}

export function runsOf(agent: unknown): Runs {
  const runs = (agent as { "~sharedRuns"?: Runs } | undefined)?.["~sharedRuns"] ?? (agent as Runs | undefined);
  if (typeof runs?.follow === "function") return runs;
  throw wrongType("agent", "an agent, a compiled graph or a remote agent", agent);
}

export function noneIfUnknown(error: ErrorData): undefined {
  if (error.code !== "unknown_thread") throw error;
}

export const threadOrNone = (runs: Runs, thread: string) => runs.getState({ thread }).catch(noneIfUnknown);
