import { record } from "../check/kinds.ts";
import { reading, wrongType } from "../check/mistake.ts";
import { checkPayload } from "../check/plain.ts";
import { storable } from "../check/storable.ts";
import { type CoreGraph, type CoreRun, currentRuntime, loadCore } from "../core.ts";
import { report, type WaypostError } from "../error.ts";
import type { Hub } from "../hub.ts";
import { parse, stringify } from "../json.ts";
import { type Captured, captureContext } from "../platform/caller.ts";
import { checkRandomness } from "../platform/randomness.ts";
import type { Runtime } from "../platform/runtime.ts";
import type { Spans } from "../platform/spans.ts";
import { abortedBefore, onAbort } from "../signal.ts";
import { memoryStore } from "../stores/memory.ts";
import type { Store } from "../stores/store.ts";
import { completing } from "./changes.ts";
import type { AnyContext } from "./context.ts";
import {
  type AnyRunOptions,
  checkEvent,
  checkTitle,
  readInputOptions,
  readResumeOptions,
  readSchedule,
  readScheduleOptions,
  readSendOptions,
  runTools,
  THREAD_OPTIONS,
} from "./options.ts";
import { mermaid, type Outline } from "./outline.ts";
import { restoreHistory } from "./restore.ts";
import type {
  AuditEntry,
  HistoryEntry,
  InvokeOptions,
  ListOptions,
  NewSchedule,
  ResumeOptions,
  Run,
  RunEvent,
  Schedule,
  Sent,
  StreamOptions,
  ThreadInfo,
  ThreadState,
  WokenRun,
} from "./run.ts";
import { SharedRuns } from "./shared-runs.ts";
import { type Attended, readWakeOptions, reportFailure, type WakeOptions, Waker } from "./wake.ts";

export type OnThread = { thread: string };
/** By interrupt id. */
export type Answers = Record<string, unknown>;

/** What a run begins with. */
type Opening = { input?: unknown; resume?: Answers; edit?: unknown };

const readOptions = (request: Opening, options: unknown): AnyRunOptions =>
  ("input" in request ? readInputOptions : readResumeOptions)(options);

/**
 * Makes a graph's wasm object. `inherited` is for a graph that has no hub. With a `user`, a hub that is no view is
 * replaced by that user's.
 * @internal
 */
export type Build = (inherited?: Hub, user?: string) => CoreGraph;

/** @internal */
export const viewFor = (hub: Hub, user: string | undefined) =>
  user === undefined || hub.user !== undefined ? hub : hub.as(user);

/** Any compiled graph or agent. */
export type Subgraph = Pick<Graph<unknown>, "toMermaid" | "deleteThread">;

/** A compiled graph. An agent is one too. */
export class Graph<State, Input = Partial<State>, Update = Input, Summary = unknown, Context = AnyContext> {
  /** @internal */
  readonly build: Build;
  readonly #outline: Outline;
  readonly #store: Store;
  readonly #hub: Hub | undefined;
  readonly #spans: Spans | undefined;
  #sharedRuns: SharedRuns | undefined;

  /** @internal */
  constructor(build: Build, outline: Outline, store: Store | undefined, hub: Hub | undefined) {
    this.build = build;
    this.#outline = outline;
    this.#store = store ?? hub?.shared.store ?? memoryStore();
    this.#hub = hub;
    this.#spans = hub?.shared.spans;
  }

  /** Runs from the start until the graph is done, pauses or stops. A failure rejects, and the thread can be resumed. */
  invoke(input?: Input, options: InvokeOptions<Context> = {}): Promise<Run<State> & Summary> {
    return this.#run({ input }, options);
  }

  /** Answers interrupts and goes on. With no answers, carries on after a crash, a failure or a stop. */
  resume(answers: Answers, options: ResumeOptions): Promise<Run<State> & Summary> {
    return this.#run({ resume: answers ?? {} }, options);
  }

  /** Like {@link invoke}, as events; the last is `end`. Leaving the loop cancels the run. */
  stream(
    input?: Input,
    options: InvokeOptions<Context> & StreamOptions = {},
  ): AsyncGenerator<RunEvent<State, Summary>, void> {
    return this.#stream({ input }, options, captureContext());
  }

  /** Like {@link resume}, as events. */
  streamResume(
    answers: Answers,
    options: ResumeOptions & StreamOptions,
  ): AsyncGenerator<RunEvent<State, Summary>, void> {
    return this.#stream({ resume: answers ?? {} }, options, captureContext());
  }

  /**
   * Gives the thread an event for `ctx.waitFor`. It is kept if it comes early, and resumes a thread that waits for it.
   * Events with one name and one `idempotencyKey` count once.
   */
  async send(
    name: string,
    payload: unknown,
    options: OnThread & { idempotencyKey?: string },
  ): Promise<Sent<State, Summary>> {
    checkEvent(name, payload);
    const { thread, idempotencyKey } = readSendOptions(options ?? undefined);
    const isNew = await this.#errand<boolean>("send", {
      name,
      payload,
      thread,
      idempotencyKey: idempotencyKey?.toString(),
    });
    // The first sender may have died before the thread went on, so a repeat looks too.
    const { runs } = await this.#errand<Attended<WokenRun<State, Summary>>>("attend", { thread });
    return { duplicate: !isNew, ...(runs[0] && { run: runs[0] }) };
  }

  /** Has the thread given `input` at the times of a cron line, or once. {@link wake} runs it. */
  async schedule(schedule: NewSchedule<Input>, options: OnThread & { context?: Context }): Promise<Schedule> {
    const checked = readSchedule(schedule);
    storable(schedule?.input);
    return this.#errand("schedule", { schedule: checked, ...readScheduleOptions(options ?? undefined) });
  }

  /** The thread's schedules, the next first. */
  async schedules(options: OnThread): Promise<Schedule[]> {
    return this.#errand("schedules", THREAD_OPTIONS.getState(options ?? undefined));
  }

  /** Resolves to whether the thread had such a schedule. */
  async unschedule(id: string, options: OnThread): Promise<boolean> {
    return this.#errand("unschedule", { ...readSchedule({ id }), ...THREAD_OPTIONS.getState(options ?? undefined) });
  }

  /** Runs the threads that are due, and gives their runs. With a `signal` it keeps doing so, and gives none. */
  async wake(options: WakeOptions<WokenRun<State, Summary>, Subgraph> = {}): Promise<WokenRun<State, Summary>[]> {
    // A `Request` has a `signal` too, and would keep this going for ever.
    reading("the options", () => record(options ?? {}, "the options"));
    const { as, ...checked } = readWakeOptions(options ?? undefined);
    const errandsOf = async (user: string) => {
      const graph = await as?.(user);
      if (!(graph instanceof Graph)) throw wrongType("as()", "a compiled graph or an agent", graph);
      return graph.#errand.bind(graph);
    };
    const waker = new Waker(this.#errand.bind(this), { ...checked, as: as && errandsOf });
    return (await waker.run()) as WokenRun<State, Summary>[];
  }

  getState(options: OnThread): Promise<ThreadState<State> & Summary> {
    return this.#perform("getState", options);
  }

  /** Writes to the state through its reducers, and runs nothing. */
  async updateState(update: Update, options: OnThread): Promise<ThreadState<State> & Summary> {
    await this.#run({ edit: update ?? {} }, options);
    return this.getState(options);
  }

  /** The thread's steps, newest first: the last `limit` (default 50) before the step `before`. */
  history(options: OnThread & { limit?: number; before?: number }): Promise<HistoryEntry<State>[]> {
    return this.#perform<HistoryEntry<State>[]>("history", options).then(restoreHistory);
  }

  /** Each tool call, question and answer that the thread's log has, oldest first. */
  audit(options: OnThread): Promise<AuditEntry[]> {
    return this.#perform("audit", options);
  }

  /** Copies the thread as it was at `step`, or as it is, to the new thread `to`. Resolves to the new id. */
  fork(options: OnThread & { step?: number; to?: string }): Promise<string> {
    return this.#perform("fork", options);
  }

  /** A page of the store's threads. */
  listThreads(options: ListOptions = {}): Promise<ThreadInfo[]> {
    return this.#perform("listThreads", options);
  }

  /** Names the thread, also while it runs. An empty title brings back the start of its first message. */
  async setTitle(title: string, options: OnThread): Promise<void> {
    checkTitle(title);
    await this.#perform("setTitle", options, { title });
  }

  /** Resolves to whether there was such a thread. */
  deleteThread(options: OnThread): Promise<boolean> {
    return this.#perform("deleteThread", options);
  }

  /** Deletes the store's done and sealed threads that have been idle for `idleMs`, or with `unfinished` all such. */
  pruneThreads(options: { idleMs: number; unfinished?: boolean }): Promise<string[]> {
    return this.#perform("pruneThreads", options);
  }

  /** The thread as JSON Lines. It is sealed here first, unless `keep`, which only a finished thread allows. */
  exportThread(options: OnThread & { keep?: boolean }): Promise<string> {
    return this.#perform("exportThread", options);
  }

  /** Stores an export under its own id, or under `thread`. Never overwrites. Resolves to the id. */
  importThread(log: string, options: { thread?: string } = {}): Promise<string> {
    return this.#perform("importThread", options, { log });
  }

  /** The graph's nodes and arrows, to draw it by. */
  outline(): Outline {
    return structuredClone(this.#outline);
  }

  /** The graph as a Mermaid flowchart. */
  toMermaid(): string {
    return mermaid(this.#outline);
  }

  /**
   * For `waypost/chat`, which must not import this class.
   * @internal
   */
  get "~sharedRuns"(): SharedRuns {
    this.#sharedRuns ??= new SharedRuns(this, {
      store: this.#store,
      describe: () => this.#withCore(async (core) => ({ owner: core.owner(), hasMessages: core.hasMessages() })),
      stream: (request, options, onStart) => this.#stream(request, options, captureContext(), onStart),
    });
    return this.#sharedRuns;
  }

  /**
   * For `waypost/gateway`: the same graph and store, on a user's view of the hub.
   * @internal
   */
  "~as"(user: string): Graph<State, Input, Update, Summary, Context> {
    return new Graph((inherited) => this.build(inherited, user), this.#outline, this.#store, this.#hub);
  }

  async #withCore<T>(use: (core: CoreGraph, runtime: Runtime) => Promise<T>): Promise<T> {
    const runtime = await loadCore();
    checkRandomness();
    const core = this.build();
    try {
      return await use(core, runtime);
    } finally {
      core.free();
    }
  }

  async #perform<T>(method: keyof typeof THREAD_OPTIONS, options: unknown, subject?: object): Promise<T> {
    const json = stringify({ ...THREAD_OPTIONS[method](options ?? undefined), ...subject });
    return parse(await this.#withCore((core, runtime) => core.perform(runtime, this.#store, method, json)));
  }

  #errand<T>(method: Parameters<CoreGraph["useInbox"]>[2], request: object, signal?: AbortSignal): Promise<T> {
    const json = stringify(request);
    return this.#withCore(async (core, runtime) => {
      const errand = core.useInbox(runtime, this.#store, method, json);
      const stopListening = signal && onAbort(signal, () => errand.abort());
      if (signal?.aborted) errand.abort();
      try {
        return parse<T>(await errand.done());
      } finally {
        stopListening?.();
        errand.free();
      }
    });
  }

  /** Runs what was sent or queued while a run held the thread. If this is cut short, `wake` does it. */
  #carryOn(thread: string): void {
    const attending = this.#errand<Attended<WokenRun<State>>>("attend", { thread }).then(
      ({ runs }) => runs.forEach(reportFailure),
      (error: WaypostError) => error.code === "hub_closed" || report(error),
    );
    currentRuntime().keepAlive(attending);
  }

  /** Starts a run. `release` cancels it if it is still going, and must be called. */
  async #start(request: Opening, options: AnyRunOptions) {
    checkPayload(request.input, "the input");
    checkPayload(request.resume, "the answers");
    checkPayload(request.edit, "the update");
    storable(request.input ?? request.edit);
    const { signal, traceparent, tools, "~chat": chat, ...forCore } = options;
    const [thread, given] = [options.thread, { ...forCore, chat, tools: runTools(tools) }];
    const span = this.#spans?.start("run", traceparent, { attributes: { "gen_ai.conversation.id": thread } });
    let run: CoreRun;
    let stopListening: (() => void) | undefined;
    const abort = () => run.abort();
    try {
      const json = stringify({ ...request, ...given, traceparent: span ?? traceparent });
      run = await this.#withCore((core, runtime) => core.open(runtime, this.#store, json));
      try {
        if (signal?.aborted) throw abortedBefore(signal);
        stopListening = signal && onAbort(signal, abort);
      } catch (error) {
        run.free();
        throw error;
      }
    } catch (error) {
      this.#spans?.end(span, error as WaypostError);
      throw error;
    }
    const finished: Promise<string> = run.finish();
    const settled = finished
      .then(
        () => undefined,
        (error) => error,
      )
      .then((error) => {
        this.#spans?.end(span, error);
        // After a trap the run cannot be asked.
        const sequel = error?.code === "internal" ? undefined : run.sequel();
        if (sequel !== undefined) this.#carryOn(sequel);
      });
    const release = async () => {
      stopListening?.();
      abort();
      await settled;
      run.free();
    };
    return { run, finished, release };
  }

  async #run<T>(request: Opening, options: unknown): Promise<T> {
    const { finished, release } = await this.#start(request, {
      ...readOptions(request, options ?? undefined),
      events: [],
    });
    return parse(await finished.finally(release));
  }

  /** A generator's body runs in the async context of its reader, but the run belongs to `caller`, who asked for it. */
  async *#stream(request: Opening, options: unknown, caller: Captured | undefined, onStart?: (run: CoreRun) => void) {
    const start = () => this.#start(request, readOptions(request, options));
    const { run, finished, release } = await (caller ? caller.runInAsyncScope(start) : start());
    const complete = completing();
    onStart?.(run);
    try {
      for (;;) {
        const events = parse<RunEvent<State, Summary>[]>(await run.events());
        if (events.length === 0) break;
        // `yield*` would take several turns of the microtask queue for each.
        for (const event of events) {
          if (event.type === "values") complete(event as never);
          yield event;
        }
      }
      await finished;
    } finally {
      await release();
    }
  }
}
