// A local graph with the methods of a remote one: its runs can outlive their readers, and be followed and cancelled.

import { type CoreRun, currentRuntime } from "../core.ts";
import { stringify } from "../json.ts";
import { onAbort } from "../signal.ts";
import type { Store } from "../stores/store.ts";
import type { AnyRunOptions } from "./options.ts";
import type { AuditEntry, RunEvent, ThreadState } from "./run.ts";

type OnThread = { thread: string };
type Answers = Record<string, unknown>;
type Event = RunEvent<unknown>;
type RunRequest = { input: unknown } | { resume: Answers };
type SharedRunOptions = AnyRunOptions & OnThread & { detach?: boolean; idempotencyKey?: string };

interface Threads {
  getState(options: OnThread): Promise<ThreadState<unknown>>;
  audit(options: OnThread): Promise<AuditEntry[]>;
}

/** What a graph keeps to itself. */
interface Inside {
  store: Store;
  describe(): Promise<{ owner: string | undefined; hasMessages: boolean }>;
  stream(request: RunRequest, options: AnyRunOptions, onStart: (run: CoreRun) => void): AsyncIterable<Event>;
}

/** How often a run in another process is looked at. */
const POLL_MS = 500;

/** By store, and then by owner and thread. An app may make a graph anew for each request. */
const LIVE_RUNS = new WeakMap<Store, Map<string, LiveRun>>();

interface Reader {
  unread: Event[];
  /** The events before its snapshot tell of nothing that the snapshot does not. */
  awaitsSnapshot: boolean;
  wake?: () => void;
}

/** A run of this process. It does not wait for its readers. */
class LiveRun {
  readonly stop = new AbortController();
  readonly ended: Promise<void>;
  readonly #readers = new Set<Reader>();
  #core: CoreRun | undefined;
  #outcome: { failure?: unknown } | undefined;

  /** `onBegin` is called once the thread is this run's. */
  constructor(inside: Inside, request: RunRequest, options: AnyRunOptions, onBegin: () => void) {
    const events = inside.stream(request, { ...options, signal: this.stop.signal }, (core) => {
      this.#core = core;
    });
    this.ended = this.#pass(events, onBegin);
  }

  async #pass(events: AsyncIterable<Event>, onBegin: (() => void) | undefined): Promise<void> {
    try {
      for await (const event of events) {
        onBegin?.();
        onBegin = undefined;
        for (const reader of this.#readers) {
          const isSnapshot = event.type === "snapshot";
          if (isSnapshot !== reader.awaitsSnapshot && event.type !== "end") continue;
          reader.awaitsSnapshot = false;
          reader.unread.push(event);
          reader.wake?.();
        }
      }
      this.#outcome = {};
    } catch (failure) {
      this.#outcome = { failure };
    }
    for (const reader of this.#readers) reader.wake?.();
  }

  /** The events from now on, until the run ends or `signal` is aborted. */
  read(signal: AbortSignal | undefined, from: "start" | "snapshot"): AsyncGenerator<Event, void> {
    const reader: Reader = { unread: [], awaitsSnapshot: from === "snapshot" };
    this.#readers.add(reader);
    if (reader.awaitsSnapshot && !this.#outcome) this.#core?.giveSnapshot();
    return this.#eventsOf(reader, signal);
  }

  async *#eventsOf(reader: Reader, signal: AbortSignal | undefined) {
    const stopListening = signal && onAbort(signal, () => reader.wake?.());
    try {
      while (!signal?.aborted) {
        if (reader.unread.length > 0) for (const event of reader.unread.splice(0)) yield event;
        else if (this.#outcome?.failure) throw this.#outcome.failure;
        else if (this.#outcome) return;
        else await new Promise<void>((resolve) => (reader.wake = resolve));
      }
    } finally {
      stopListening?.();
      this.#readers.delete(reader);
    }
  }
}

export class SharedRuns {
  readonly #threads: Threads;
  readonly #inside: Inside;
  readonly #live: Map<string, LiveRun>;
  #description: Awaited<ReturnType<Inside["describe"]>> | undefined;

  constructor(threads: Threads, inside: Inside) {
    this.#threads = threads;
    this.#inside = inside;
    this.#live = LIVE_RUNS.get(inside.store) ?? new Map();
    LIVE_RUNS.set(inside.store, this.#live);
  }

  stream(input: unknown, options: SharedRunOptions) {
    return this.#run({ input }, options);
  }

  streamResume(answers: Answers, options: SharedRunOptions) {
    return this.#run({ resume: answers }, options);
  }

  /** A snapshot, and the events after it. Of a run in another process there are only snapshots, one for each step. */
  async *follow({ thread, signal }: OnThread & { signal?: AbortSignal }): AsyncGenerator<Event, void> {
    const key = await this.#keyOf(thread);
    while (!signal?.aborted) {
      const run = this.#live.get(key);
      if (run) return yield* run.read(signal, "snapshot");
      const { status, state, pendingMessages } = await this.getState({ thread });
      if (status !== "running") return;
      yield { type: "snapshot", state, pendingMessages };
      await new Promise((resolve) => setTimeout(resolve, POLL_MS));
    }
  }

  /** Stops the thread's run, if it is one of this process. */
  async cancel({ thread }: OnThread): Promise<void> {
    const run = this.#live.get(await this.#keyOf(thread));
    run?.stop.abort();
    await run?.ended;
  }

  /** Waits for a run that has been cancelled, so that it is not taken for one that goes on. */
  async getState({ thread }: OnThread): Promise<ThreadState<unknown>> {
    const run = this.#live.get(await this.#keyOf(thread));
    if (run?.stop.signal.aborted) await run.ended;
    return this.#threads.getState({ thread });
  }

  audit(options: OnThread): Promise<AuditEntry[]> {
    return this.#threads.audit(options);
  }

  async hasMessages(): Promise<boolean> {
    return (await this.#describe()).hasMessages;
  }

  async #describe() {
    this.#description ??= await this.#inside.describe();
    return this.#description;
  }

  async #keyOf(thread: string): Promise<string> {
    return stringify([(await this.#describe()).owner, thread]);
  }

  async *#run(request: RunRequest, { signal, detach, idempotencyKey, ...options }: SharedRunOptions) {
    const key = await this.#keyOf(options.thread);
    const run: LiveRun = new LiveRun(this.#inside, request, options, () => this.#live.set(key, run));
    const events = run.read(signal, "start");
    const forgotten = run.ended.then(() => this.#live.get(key) === run && this.#live.delete(key));
    currentRuntime().keepAlive(forgotten);
    const leave = () => detach || run.stop.abort();
    const stopListening = signal && onAbort(signal, leave);
    try {
      yield* events;
    } finally {
      stopListening?.();
      leave();
    }
  }
}
