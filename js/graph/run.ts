import type { ErrorData } from "../error.ts";
import type { Schema } from "../schema.ts";
import type {
  AgentEvent,
  ApprovalQuestion,
  AuditDetails,
  ElicitationQuestion,
  LoginQuestion,
  ToolQuestion,
} from "../types/agent.ts";
import type * as core from "../types/graph.ts";
import type { Usage } from "../types/model.ts";
import type { Message } from "./state.ts";

/** A question that a run waits on. `docs/graphs.md` has the answer that each kind takes. */
export type Interrupt = core.Place & {
  id: string;
  /** Set if the question arose in a call that a model made. */
  toolCallId?: string;
} & (
    | ({ kind: "input" } & core.InputQuestion)
    | ({ kind: "approval" } & ApprovalQuestion)
    | ({ kind: "tool"; toolCallId: string } & ToolQuestion)
    | ({ kind: "elicitation" } & ElicitationQuestion)
    | ({ kind: "login" } & LoginQuestion)
    | ({ kind: "outcome_unknown" } & core.OutcomeUnknownQuestion)
    | ({ kind: "diverged" } & core.DivergedQuestion)
    | ({ kind: "timer" } & core.TimerQuestion)
    | ({ kind: "event" } & core.EventQuestion)
  );

/** A thread's state, and what its unfinished step has added to the conversation. */
interface Progress<State> {
  /** As of the last whole step. */
  state: State;
  /** The messages that come after `state.messages`, if there are any, such as the results of the calls that have ended. */
  pendingMessages?: Message[];
}

/** How a run ended. A failure rejects instead. */
export interface Run<State> extends core.RunInfo, Omit<core.Position<Interrupt>, "error">, Progress<State> {
  /** Tokens spent since the last input. A graph that has asked no model has none. */
  usage?: Usage;
  /** Set if the caller's input has not run yet, because the thread is paused: how many inputs are queued. */
  queued?: number;
}

/** How a run ended that a time or an event began. No caller asked for it, so its failure is not thrown. */
export type WokenRun<State, Summary = unknown> =
  (Run<State> & Summary) | { status: "failed" | "aborted"; thread: string; error: ErrorData };

/** What `send` gives. */
export interface Sent<State, Summary = unknown> {
  /** An event of this name had come with this `idempotencyKey`, so this one was dropped. */
  duplicate: boolean;
  /** Set if the thread went on at once. */
  run?: WokenRun<State, Summary>;
}

/** What `schedule` takes. */
export type NewSchedule<Input> = (
  | {
      /** Minute, hour, day, month and weekday. */
      cron: string;
      /** An IANA name. Default: `"UTC"`. */
      timezone?: string;
    }
  | {
      /** Once: in milliseconds since 1970, or as an ISO date with its offset. */
      at: number | string | Date;
    }
) & {
  /** It replaces the thread's schedule of this id. Default: a new one. */
  id?: string;
  input?: Input;
};

/** Input that a thread is given at set times. */
export interface Schedule extends core.Schedule {}

/** A thread as it is listed, without its state. */
export interface ThreadInfo extends core.ThreadInfo {}

/** What `listThreads` takes. */
export interface ListOptions {
  /** With `"recent"`, the thread that was used last comes first. Default: `"id"`. */
  order?: "id" | "recent";
  /** The id of the last thread of the page before. */
  after?: string;
  /** Default: 100. */
  limit?: number;
}

/** Where a thread stands, as `getState` gives it. */
export interface ThreadState<State> extends ThreadInfo, core.Position<Interrupt>, Progress<State> {
  /** How many inputs are queued, if any are. */
  queued?: number;
}

/** The state after one step. `fork` takes its `step`. */
export interface HistoryEntry<State> extends core.StepInfo {
  state: State;
}

/** One tool call, question or answer of a thread. */
export interface AuditEntry extends AuditDetails, core.Place {}

interface EventPlace extends core.Place {
  /** For each node of `path`, its task's place in its step. It tells apart subgraphs that run side by side. */
  branch?: number[];
}

/** `seq` is the place in the thread's log of the record that an event tells of. Events without one are live only. */
export type RunEvent<State, Summary = unknown> =
  | (EventPlace & (core.TaskEvent<State, Interrupt> | AgentEvent))
  | ({ type: "snapshot" } & Progress<State>)
  | { type: "values"; seq: number; step: number; state: State }
  | { type: "lagged"; dropped: number }
  | ({ type: "end"; seq: number } & Run<State> & Summary);

/** For any run, new or resumed. */
export interface RunOptions {
  /** Without one, the run keeps nothing once it is done. */
  thread?: string;
  signal?: AbortSignal;
  /** The W3C trace to go on with. */
  traceparent?: string;
}

/** For a run that begins with new input. */
export interface InputOptions extends RunOptions {
  /** Drop the questions that the thread is waiting on, and any write that is in doubt, and take the new input. */
  discardPending?: boolean;
  /**
   * If the thread has a run, or is paused: `"queue"` stores the input and runs it next, and `"replace"` stops that run
   * first. Default: `"refuse"`.
   */
  ifBusy?: "refuse" | "queue" | "replace";
}

/** A tool that the caller answers, for the time of one run. */
export interface RunTool {
  description?: string;
  inputSchema?: Schema;
}

/** What a run can be given beside its input. It is recorded, so a resume needs none of it. */
export interface InvokeOptions<Context = Record<string, unknown>> extends InputOptions {
  /** JSON for the app's own code. A model sees it only where that code shows it. */
  context?: Context;
  /** For an agent. None may have the name of another tool. */
  tools?: Record<string, RunTool> | (RunTool & { name: string })[];
  /**
   * The id or the index of one of the user's messages. The input takes its place, and that of all after it. The model is
   * told of the writes that the dropped turns made.
   */
  rewind?: string | number;
}

/** For a run that answers interrupts, or goes on. */
export interface ResumeOptions extends RunOptions {
  thread: string;
  /** Who gives the answers, for `audit()`. Default: the user of the hub's view. */
  by?: string;
}

/** For a run that is streamed. */
export interface StreamOptions {
  /** The types of event wanted. Default: all but `tool_input` and `snapshot`. */
  events?: RunEvent<unknown>["type"][];
}
