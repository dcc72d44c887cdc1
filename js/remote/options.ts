// The options of a remote agent and its hub, as they are checked. The Worker judges their ranges.

import * as kinds from "../check/kinds.ts";
import { mistake, wrongType } from "../check/mistake.ts";
import { optionsReader } from "../check/options.ts";
import type { Misplaced } from "../check/unknown-keys.ts";
import { WaypostError } from "../error.ts";
import { type AnyRunOptions, context, idempotencyKey } from "../graph/options.ts";
import type { StreamOptions } from "../graph/run.ts";
import type { RemoteOptions } from "./api.ts";

export interface RemoteRunOptions {
  /** Aborting, or leaving the loop, only stops listening. Without this it cancels the run. */
  detach?: boolean;
  /** Calls with one key start one run: on a `thread` as long as that lasts, and with none for a day after the run. */
  idempotencyKey?: string;
}

export type StartOptions = Pick<
  AnyRunOptions & RemoteRunOptions,
  "thread" | "idempotencyKey" | "ifBusy" | "context" | "tools" | "rewind" | "~chat" | "by"
>;

const { id, plain, signal, text } = kinds;

const number: kinds.Kind = (value, path) => {
  if (typeof value !== "number" || Number.isNaN(value)) throw wrongType(path, "a number", value);
};

const key: kinds.Kind = (value, path) => {
  idempotencyKey(value, path);
  if (/^[\t\x20-\x7e\x80-\xff]+$/.test(String(value))) return;
  const message = `${path} is empty, or has a character that an HTTP header cannot hold`;
  throw new WaypostError({ code: "invalid_input", message, hint: "Use a key in ASCII, such as a UUID or a hash." });
};

const MISPLACED: Misplaced[] = [
  { names: ["idempotencykey"], hint: "Pass { idempotencyKey }." },
  { names: ["maxsteps", "recursionlimit", "route", "maxtokens"], hint: "Set it in the Worker's config." },
  { names: ["timeoutms", "timeout"], hint: "Pass { signal: AbortSignal.timeout(ms) }." },
];

const GIVEN = { ifBusy: plain, context, tools: kinds.anything, rewind: id, "~chat": plain, by: text };

export const readRemoteRunOptions = optionsReader<AnyRunOptions & RemoteRunOptions>(
  {
    thread: id,
    signal,
    traceparent: text,
    discardPending: plain,
    events: plain,
    ...GIVEN,
    detach: kinds.flag,
    idempotencyKey: key,
  },
  MISPLACED,
);

export const readStartOptions = optionsReader<StartOptions>({ thread: id, idempotencyKey: key, ...GIVEN }, MISPLACED);

export const readRemoteSendOptions = optionsReader<RemoteRunOptions & { thread?: string }>(
  { thread: id, idempotencyKey: key, detach: kinds.flag },
  MISPLACED,
);
export const readFollowOptions = optionsReader<
  StreamOptions & { thread?: string; after?: number; signal?: AbortSignal }
>({ thread: id, events: plain, after: plain, signal });

export const readToolFilter = optionsReader({ route: plain, server: plain });
export const readSearchOptions = optionsReader({ route: plain, server: plain, limit: plain });
export const readServerFilter = optionsReader({ server: plain });
export const readLoginOptions = optionsReader({ redirectUrl: plain });
export const readCallOptions = optionsReader<{ approved?: boolean; signal?: AbortSignal }>({ approved: plain, signal });

const readRemoteOptions = optionsReader<Partial<RemoteOptions>>({
  url: kinds.address,
  token: kinds.orOff(kinds.orFunction(text)),
  graph: text,
  user: id,
  reconnectMs: number,
  fetch: kinds.callable,
});

export function checkRemoteOptions(options: unknown): void {
  if (readRemoteOptions(options).url === undefined) throw mistake("url", "is missing", "Pass the Worker's address.");
}

/** For the methods that work on one thread. */
export function threadOf({ thread }: { thread?: unknown }): string {
  if (typeof thread === "string") return thread;
  const message = `the option \`thread\` ${thread === undefined ? "is missing" : "must be a string"}`;
  throw new WaypostError({ code: "invalid_input", message, hint: "Pass { thread }." });
}
