// Finding the threads that are due. `src/graph/inbox/attend.rs` decides what each one does.
import { callable, signal as signalKind } from "../check/kinds.ts";
import { wrongType } from "../check/mistake.ts";
import { optionsReader } from "../check/options.ts";
import { report, type WaypostError } from "../error.ts";
import { revive } from "../platform/errors.ts";
import { onAbort } from "../signal.ts";
import type { WokenRun } from "./run.ts";

/** What `wake` takes. */
export interface WakeOptions<Run, Graph> {
  /** Keeps waking threads until it is aborted. The runs that are going on are then left for the next waker. */
  signal?: AbortSignal;
  /** Hears of each run as it ends. */
  onRun?: (run: Run) => unknown;
  /** Gives this graph on another user's hub. Without it, other users' threads are left for their own graphs. */
  as?: (user: string) => Graph | Promise<Graph>;
  /** Threads at once. Default: 16. */
  concurrency?: number;
}

/** One request to a graph's core. `signal` has its runs give way. */
export type Errand = <Reply>(method: "index" | "wake", request: object, signal?: AbortSignal) => Promise<Reply>;

/** An entry of the index. */
interface Due {
  key: string;
  at: number;
}

export interface Attended<Run> {
  runs: Run[];
  /** What is due next needs the graph of this user. */
  needs?: { user?: string };
  /** What is due cannot begin until something is mended. */
  isStuck: boolean;
}

const DEFAULT_CONCURRENCY = 16;
/** Pages begin small, since most of the time little or nothing is due. */
const FIRST_PAGE = 2;
const LARGEST_PAGE = 512;
/** Another process may add a thread at any time. */
const POLL_MS = 1000;
/** How long a waker that keeps going passes over a thread that it cannot run. */
const PASS_OVER_MS = 60_000;
/** One user's graph may find that the next job is another's. */
const MAX_HANDOVERS = 8;

export const readWakeOptions = optionsReader<WakeOptions<unknown, unknown>>({
  signal: signalKind,
  onRun: callable,
  as: callable,
  concurrency(value, path) {
    if (!Number.isInteger(value) || (value as number) < 1) throw wrongType(path, "a whole number, 1 or more", value);
  },
});

type AnyRun = WokenRun<unknown>;

export class Waker {
  readonly #errand: Errand;
  readonly #options: WakeOptions<AnyRun, Errand>;
  /** By the key of the entry. */
  readonly #underWay = new Map<string, Promise<void>>();
  readonly #passedOverUntil = new Map<string, number>();
  readonly #runs: AnyRun[] = [];

  constructor(errand: Errand, options: WakeOptions<AnyRun, Errand>) {
    this.#errand = errand;
    this.#options = options;
  }

  async run(): Promise<AnyRun[]> {
    const { signal } = this.#options;
    try {
      await (signal ? this.#keepWaking(signal) : this.#startDue());
    } finally {
      await Promise.all(this.#underWay.values());
    }
    return this.#runs;
  }

  async #keepWaking(signal: AbortSignal): Promise<void> {
    while (!signal.aborted) {
      const nextAt = await this.#startDue().catch((error: WaypostError) => {
        // A store may come back. A closed hub or a mistake will not.
        if (error.code !== "store_failed") throw error;
        report(error);
      });
      await pause(Math.min(POLL_MS, (nextAt ?? Infinity) - Date.now()), signal);
      for (const [key, until] of this.#passedOverUntil) if (until <= Date.now()) this.#passedOverUntil.delete(key);
    }
  }

  /** Resolves, once each thread that is due has been started, to the time of the next. */
  async #startDue(): Promise<number | undefined> {
    const [now, { concurrency = DEFAULT_CONCURRENCY, signal }] = [Date.now(), this.#options];
    for (let after: string | undefined, limit = FIRST_PAGE; ; limit = Math.min(limit * 4, LARGEST_PAGE)) {
      const page = await this.#errand<Due[]>("index", { after, limit });
      for (const due of page) {
        if (due.at > now) return due.at;
        if (this.#underWay.has(due.key) || this.#passedOverUntil.has(due.key)) continue;
        while (this.#underWay.size >= concurrency) await Promise.race(this.#underWay.values());
        if (signal?.aborted) return;
        const waking = this.#wake(due).catch(report);
        this.#underWay.set(
          due.key,
          waking.finally(() => this.#underWay.delete(due.key)),
        );
      }
      if (page.length === 0) return;
      after = page.at(-1)?.key;
    }
  }

  async #wake(due: Due): Promise<void> {
    const { as, signal } = this.#options;
    // This holds if the app's `as` throws, too.
    this.#passedOverUntil.set(due.key, Date.now() + PASS_OVER_MS);
    for (let errand = this.#errand, handovers = 0; handovers < MAX_HANDOVERS; handovers++) {
      const { runs, needs, isStuck } = await errand<Attended<AnyRun>>("wake", due, signal);
      for (const run of runs) await this.#tell(run);
      if (isStuck || (needs && !as)) return;
      if (!needs) return void this.#passedOverUntil.delete(due.key);
      errand = as && needs.user !== undefined ? await as(needs.user) : this.#errand;
    }
  }

  async #tell(run: AnyRun): Promise<void> {
    const { onRun, signal } = this.#options;
    if (!signal) this.#runs.push(run);
    try {
      await onRun?.(run);
    } catch (thrown) {
      report(thrown);
    }
    if (signal && !onRun) reportFailure(run);
  }
}

/** For a run that nobody else hears of. */
export function reportFailure(run: AnyRun): void {
  if (run.status === "failed") report(revive({ ...run.error, thread: run.thread }));
}

function pause(ms: number, signal: AbortSignal): Promise<void> {
  const { promise, resolve } = Promise.withResolvers<void>();
  if (signal.aborted) return Promise.resolve();
  const [timer, stopListening] = [setTimeout(resolve, Math.max(ms, 0)), onAbort(signal, resolve)];
  return promise.finally(() => {
    clearTimeout(timer);
    stopListening();
  });
}
