// One thread. It outlives its view, so a run goes on while the user looks at something else.

import { batch, signal } from "@preact/signals";
import { type Interrupt, type Schedule, WaypostError } from "waypost";
import { Throttled } from "../lib/throttled.ts";
import type { Event, Runner } from "./backend.ts";
import type { Connection } from "./connection.ts";
import { canDropInterrupts, isUnchanged } from "./pending.ts";
import { type Call, EMPTY_VIEW, idOf, isConversation, type RunView, withAnswer, withEvent } from "./run-view.ts";

const POLL_MS = 1000;
/** These errors mean that the thread took none of the input, even if another tab has advanced it meanwhile. */
const REFUSALS = ["thread_interrupted", "thread_busy", "thread_sealed"];

type Start = (
  runner: Runner,
  options: { thread: string; signal: AbortSignal },
) => AsyncIterable<Event | { type: "error" }>;

const hasCode = (error: unknown, code: string) => error instanceof WaypostError && error.code === code;

/** A call's error is left out, since it may only be the reason for a pause. */
const asStopped = (call: Call): Call => ({ ...call, isRunning: false, error: undefined });

export class Thread {
  readonly connection: Connection;
  readonly id: string;
  readonly graph: string;
  readonly view = new Throttled<RunView>(EMPTY_VIEW);
  readonly isRunning = signal(false);
  readonly error = signal<unknown>();
  /** What has been typed and not sent. */
  readonly draft = signal("");
  readonly schedules = signal<Schedule[]>([]);
  #run: { stop(): unknown; ended: Promise<void> } | undefined;
  #pollTimer: number | undefined;
  #schedulesRead = 0;

  constructor(connection: Connection, id: string, graph: string) {
    this.connection = connection;
    this.id = id;
    this.graph = graph;
  }

  #use<Value>(work: (runner: Runner) => Promise<Value>): Promise<Value> {
    return this.connection.use(async (backend) => work(backend.graph(this.graph)));
  }

  /** Reads what is stored, and joins a run that is going on without this page. */
  async load(): Promise<void> {
    if (this.#run) return;
    clearTimeout(this.#pollTimer);
    try {
      await this.#use(async (runner) => {
        await this.#read(runner, () => !this.#run);
        if (this.#run || this.view.latest.stored?.status !== "running") return;
        const { follow, cancel } = runner;
        if (follow && cancel)
          void this.#follow(
            (_, on) => follow.call(runner, on),
            () => cancel.call(runner, { thread: this.id }),
          );
        else this.#pollTimer = setTimeout(() => this.load(), POLL_MS);
      });
    } catch (error) {
      this.error.value = error;
    }
    this.view.flush();
  }

  async #read(runner: Runner, isWanted = () => true): Promise<void> {
    const stored = await runner.getState({ thread: this.id });
    const { state, step } = stored;
    const steps = isConversation(state) ? [] : (await runner.history({ thread: this.id })).reverse();
    if (!isWanted()) return;
    // Not awaited, since the thread takes no input until this has returned.
    void this.#readSchedules(runner);
    // Half an answer is stored nowhere, and is worth seeing after a stop or a failure.
    const { drafts, visited } = this.view.latest;
    const endedEarly = stored.status === "aborted" || stored.status === "failed";
    const running = stored.status === "running" ? stored.next : [];
    // The state has a step's calls only once the whole step is done.
    const { calls, edits } = step === this.view.latest.step ? this.view.latest : EMPTY_VIEW;
    this.view.set({
      ...EMPTY_VIEW,
      stored,
      state,
      step,
      steps,
      visited,
      running,
      calls,
      edits,
      drafts: endedEarly ? drafts : {},
    });
  }

  async #readSchedules(runner: Runner): Promise<void> {
    const reading = ++this.#schedulesRead;
    try {
      const schedules = await runner.schedules({ thread: this.id });
      if (reading === this.#schedulesRead) this.schedules.value = schedules;
    } catch (error) {
      this.error.value ??= error;
    }
  }

  /** Whether the latest input was refused, because the thread has something to settle first. */
  get isUnsettled(): boolean {
    return hasCode(this.error.value, "thread_interrupted");
  }

  /**
   * `typed` goes back into the draft if the thread does not take the input. Interrupts that are safe to drop, and that
   * the person has seen, are dropped. A write in doubt is dropped only with `dropsDoubt`, which the person must choose.
   */
  async send(input: unknown, typed: string, { dropsDoubt = false } = {}): Promise<void> {
    const { step, stored: seen } = this.view.latest;
    const mayDrop = seen !== undefined && (dropsDoubt || canDropInterrupts(seen));
    this.draft.value = "";
    this.view.set({ ...this.view.latest, visited: [], sentText: typeof input === "string" ? input : undefined });
    await this.#follow(async function* (runner, on) {
      const discardPending = mayDrop && isUnchanged(await runner.getState({ thread: on.thread }), seen);
      yield* runner.stream(input, { ...on, discardPending });
    });
    const wasRefused = REFUSALS.some((code) => hasCode(this.error.value, code));
    if (wasRefused || this.view.latest.step === step) {
      this.draft.value = [typed, this.draft.value].filter(Boolean).join("\n");
    }
  }

  answer(interrupt: Interrupt, answer: unknown): Promise<void> {
    this.view.set(withAnswer(this.view.latest, interrupt, answer));
    return this.resume({ [interrupt.id]: answer });
  }

  resume(answers: Record<string, unknown> = {}): Promise<void> {
    return this.#follow((runner, on) => runner.streamResume(answers, on));
  }

  async sendEvent(name: string, payload: unknown): Promise<void> {
    await this.#use((runner) => runner.send(name, payload, { thread: this.id }));
    await this.load();
  }

  async unschedule(id: string): Promise<void> {
    await this.#use((runner) => runner.unschedule(id, { thread: this.id }));
    await this.load();
  }

  async stop(): Promise<void> {
    const run = this.#run;
    await run?.stop();
    await run?.ended;
  }

  /** Shows the events of the run that `start` begins or joins. `stop` is given for a run that began elsewhere. */
  #follow(start: Start, stop?: () => unknown): Promise<void> {
    if (this.#run) return this.#run.ended;
    const stopping = new AbortController();
    this.view.set({ ...this.view.latest, drafts: {}, running: stop ? this.view.latest.running : [] });
    batch(() => {
      this.view.flush();
      this.error.value = undefined;
      this.isRunning.value = true;
    });
    const work = async (runner: Runner) => {
      try {
        for await (const event of start(runner, { thread: this.id, signal: stopping.signal })) {
          if (event.type === "error") continue;
          this.#addToTimeline(event);
          this.view.set(withEvent(this.view.latest, event));
        }
      } finally {
        for (const { id, tool, isRunning } of this.view.latest.calls) {
          if (isRunning) this.#addToTimeline({ type: "tool_end", node: "", id, tool, error: LEFT_OPEN });
        }
        const calls = this.view.latest.calls.filter(({ result, isEdited }) => result || isEdited).map(asStopped);
        this.view.set({ ...this.view.latest, sentText: undefined, calls, running: [] });
        await this.#read(runner).catch((error) => hasCode(error, "unknown_thread") || Promise.reject(error));
      }
    };
    const ended = this.#use(work)
      .catch((error) => {
        if (!hasCode(error, "aborted")) this.error.value = error;
      })
      .then(() =>
        batch(() => {
          this.#run = undefined;
          this.view.flush();
          this.isRunning.value = false;
        }),
      );
    this.#run = { ended, stop: stop ?? (() => stopping.abort()) };
    return ended;
  }

  /** Records what no hub in this page reports: a node's retries, a model's fallbacks, and the Worker's tool calls. */
  #addToTimeline(event: Event): void {
    const { activity, place, tools } = this.connection;
    if (event.type === "retry") {
      activity.addReattempt({ name: event.node }, "retry", `The node is tried again: ${event.error.message}`);
    } else if (event.type === "fallback") {
      activity.addReattempt({ name: event.node }, "fallback", `${event.model}: ${event.error.message}`);
    } else if (place === "worker" && (event.type === "tool_start" || event.type === "tool_end")) {
      const server = tools.peek().find(({ name }) => name === event.tool)?.server;
      const call = { name: event.tool, server, trace: `${this.id}/${idOf(event)}` };
      if (event.type === "tool_start") activity.begin(call);
      else activity.end(call, { error: event.error, isError: event.result?.isError });
    }
  }

  /** Resolves to the id of a copy, as it is or as it was at `step`. */
  fork(step?: number): Promise<string> {
    return this.#use((runner) => runner.fork({ thread: this.id, step }));
  }

  /** Forks the thread as it was when it had `count` messages. */
  forkAtMessage(count: number): Promise<string> {
    return this.#use(async (runner) => {
      for (let before: number | undefined; ; ) {
        const steps = await runner.history({ thread: this.id, before, limit: 20 });
        const found = steps.find(({ state }) => (state.messages?.length ?? 0) <= count);
        if (found || steps.length === 0) return this.fork(found?.step);
        before = steps.at(-1)?.step;
      }
    });
  }

  /** Seals it here, and gives its log. */
  export(): Promise<string> {
    return this.#use((runner) => runner.exportThread({ thread: this.id }));
  }
}

const LEFT_OPEN = { code: "aborted", message: "The run stopped or paused before the call ended.", hint: "" } as const;
