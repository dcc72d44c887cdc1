// What the console needs of a hub and its graphs, whether they are in this page or on the Worker.

import type {
  Graph,
  Hub,
  Memory,
  Message,
  Outline,
  Run,
  RunEvent,
  ServerMetrics,
  ServerStatus,
  ThreadState,
} from "waypost";

export type State = Record<string, unknown> & { messages?: Message[] };
export type Stored = ThreadState<State> & Pick<Run<State>, "usage">;
export type Event = RunEvent<State>;

type OnThread = { thread: string };

export interface Runner
  extends Pick<
    Graph<State, unknown>,
    | "stream"
    | "streamResume"
    | "history"
    | "audit"
    | "setTitle"
    | "fork"
    | "exportThread"
    | "send"
    | "schedules"
    | "unschedule"
  > {
  getState(options: OnThread): Promise<Stored>;
  outline(): Outline | Promise<Outline>;
  /** Only the Worker can show or stop a run that was begun elsewhere. */
  follow?(options: OnThread): AsyncIterable<Event | { type: "error" }>;
  cancel?(options: OnThread): Promise<unknown>;
}

export interface Backend {
  hub: Pick<
    Hub,
    | "refresh"
    | "tools"
    | "searchTools"
    | "call"
    | "toolChanges"
    | "acceptTools"
    | "resources"
    | "resourceTemplates"
    | "readResource"
    | "prompts"
    | "getPrompt"
    | "login"
    | "finishLogin"
    | "logout"
  > & {
    status(): Record<string, ServerStatus> | Promise<Record<string, ServerStatus>>;
    memory: Pick<Memory, "list" | "delete">;
    metrics?(): Record<string, ServerMetrics>;
    diagnose?: Hub["diagnose"];
    close?: Hub["close"];
  };
  graphs: string[];
  /** Wakes threads until `signal` is aborted, where no Worker does. */
  wake?(signal: AbortSignal): void;
  /** Adds the retries, failovers and wire messages that a hub elsewhere has kept, or one thread's hub, to the log. */
  readActivity?(thread?: string): Promise<void>;
  graph(name: string): Runner;
  threads: Pick<Graph<unknown>, "listThreads" | "deleteThread">;
}
