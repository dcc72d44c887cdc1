// The options of a compiled graph's methods, as they are checked.

import { converted, membersOf } from "../check/convert.ts";
import { anything, id, type Kind, plain, record, signal, text } from "../check/kinds.ts";
import { mistake, reading, wrongType } from "../check/mistake.ts";
import { optionsReader } from "../check/options.ts";
import { checkPayload, checkPlain, isRecord, memberPath } from "../check/plain.ts";
import { storable } from "../check/storable.ts";
import type { Misplaced } from "../check/unknown-keys.ts";
import { jsonSchemaOf, standardOf } from "../schema.ts";
import type { InputOptions, InvokeOptions, StreamOptions } from "./run.ts";

/** Those of any run. */
export type AnyRunOptions = InputOptions &
  StreamOptions &
  Pick<InvokeOptions<unknown>, "context" | "tools" | "rewind"> & {
    by?: string;
    /** Set by `waypost/chat`: see `src/graph/chat.rs`. */
    "~chat"?: boolean;
  };

const RUN = { thread: id, signal, traceparent: text, discardPending: plain, events: plain };

const MISPLACED: Misplaced[] = [
  { names: ["maxsteps", "recursionlimit"], hint: "Pass `maxSteps` to compile() or createAgent()." },
  { names: ["route", "maxtokens"], hint: "Pass it to createAgent()." },
  { names: ["timeoutms", "timeout"], hint: "Pass { signal: AbortSignal.timeout(ms) }." },
  { names: ["checkpointer"], hint: "Pass `store` to compile(), createAgent() or connect()." },
];

export const context: Kind = (value, path) => {
  record(value, path);
  checkPlain(value, path);
};

export const readInputOptions = optionsReader<Omit<AnyRunOptions, "by">>(
  { ...RUN, ifBusy: plain, context, tools: anything, rewind: id, "~chat": plain },
  MISPLACED,
);
export const readResumeOptions = optionsReader<
  Omit<AnyRunOptions, "ifBusy" | "context" | "tools" | "rewind" | "~chat">
>({ ...RUN, by: text }, MISPLACED);

function runTool(given: unknown, path: string): object {
  if (!isRecord(given)) throw wrongType(path, "an object", given);
  if (given.run != null) {
    throw mistake(`${path}.run`, "cannot be recorded with a run", "Leave it out, or give the tool to createAgent().");
  }
  const inputSchema = (schema: unknown, path: string) => {
    const standard = standardOf(schema);
    return standard ? jsonSchemaOf(standard, path) : schema;
  };
  const tool = { ...(converted(given, path, { inputSchema }) as object), run: "caller" };
  checkPlain(tool, path);
  return tool;
}

/** A run's own tools, as the core reads them. */
export function runTools(tools: unknown): object[] | undefined {
  return reading("tools", () => {
    if (tools === undefined) return;
    if (Array.isArray(tools)) return tools.map((tool, index) => runTool(tool, `tools[${index}]`));
    if (!isRecord(tools)) throw wrongType("tools", "an object or a list", tools);
    const named = ([name, tool]: [string, unknown]) => ({ ...runTool(tool, memberPath("tools", name)), name });
    return Object.entries(membersOf(tools, "tools")).map(named);
  });
}

/** An object is refused, since all objects would become the one key "[object Object]". */
export const idempotencyKey: Kind = (value, path) => {
  if (typeof value !== "bigint" && !Number.isFinite(value)) text(value, path);
};

export function checkEvent(name: unknown, payload: unknown): void {
  reading("the event", () => {
    text(name, "the event's name");
    id(name, "the event's name");
    checkPayload(payload, "the payload");
    storable(payload, "payload", "invalid_input");
  });
}

export function checkTitle(title: unknown): void {
  reading("the title", () => {
    text(title, "the title");
    id(title, "the title");
  });
}

const time: Kind = (value, path) => {
  if (!(value instanceof Date)) plain(value, path);
  else if (Number.isNaN(value.getTime())) throw mistake(path, "is an invalid Date", "Give a time.");
};

export const readSchedule = optionsReader({ id, cron: text, timezone: text, at: time, input: checkPayload }, [
  { names: ["tz", "zone"], hint: "Pass { timezone }." },
  { names: ["thread", "context"], hint: "Pass it in the second argument." },
]);

/** By the name of the method. */
export const THREAD_OPTIONS = {
  getState: optionsReader({ thread: id }),
  history: optionsReader({ thread: id, limit: plain, before: plain }),
  audit: optionsReader({ thread: id }),
  fork: optionsReader({ thread: id, step: plain, to: id }),
  listThreads: optionsReader({ order: plain, after: id, limit: plain }),
  setTitle: optionsReader({ thread: id }),
  deleteThread: optionsReader({ thread: id }),
  pruneThreads: optionsReader({ idleMs: plain, unfinished: plain }),
  exportThread: optionsReader({ thread: id, keep: plain }),
  importThread: optionsReader({ thread: id }),
};

export const readSendOptions = optionsReader<{ thread?: string; idempotencyKey?: string }>(
  { thread: id, idempotencyKey },
  [{ names: ["key", "id", "eventid"], hint: "Pass { idempotencyKey }." }],
);

export const readScheduleOptions = optionsReader<{ thread?: string; context?: object }>({ thread: id, context });
