// One thread. It outlives its view, so a run goes on while the user looks at something else.

import { batch, signal } from "@preact/signals";
import type { Interrupt, Schedule } from "waypost";
import { hasCode } from "../lib/errors.ts";
import { Throttled } from "../lib/throttled.ts";
import { clipped } from "../lib/words.ts";
import type { Event, Runner } from "./backend.ts";
import type { Connection } from "./connection.ts";
import { keepDraft, readDraft } from "./drafts.ts";
import { canDropInterrupts, isUnchanged } from "./pending.ts";
import { type Call, EMPTY_VIEW, idOf, isConversation, type RunView, withAnswer, withEvent } from "./run-view.ts";

const POLL_MS = 1000;
/** These errors mean that the thread took none of the input, even if another tab has advanced it meanwhile. */
const REFUSALS = ["thread_interrupted", "thread_busy", "thread_sealed"] as const;
const MAX_TITLE = 100;

type Start = (
  runner: Runner,
  options: { thread: string; signal: AbortSignal },
) => AsyncIterable<Event | { type: "error" }>;

/** A call's error is left out, since it may only be the reason for a pause. */
const asStopped = (call: Call): Call => ({ ...call, isRunning: false, error: undefined });

export class Thread {
  readonly connection: Connection;
  readonly id: string;
  readonly graph: string;
  readonly view = new Throttled<RunView>(EMPTY_VIEW);
  readonly isRunning = signal(false);
  readonly error = signal<unknown>();
  /** Unless it is `known`, what the view has of it may no longer be so. */
  readonly presence = signal<"known" | "out of reach" | "deleted">("known");
  /** What has been typed and not sent. */
  readonly draft = signal("");
  readonly schedules = signal<Schedule[]>([]);
  /** Stop was pressed, and the Worker has not been seen to heed it. */
  isStopDue = false;
  #draftKey: string;
  #run: { stop(): unknown; ended: Promise<void> } | undefined;
  #pollTimer: number | undefined;
  #schedulesRead = 0;

  /** With no `id`, it is a new one. */
  constructor(connection: Connection, graph: string, id?: string) {
    this.connection = connection;
    this.id = id ?? crypto.randomUUID();
    this.graph = graph;
    this.#draftKey = `${connection.place}/${id ?? `new/${graph}`}`;
    this.draft.value = readDraft(this.#draftKey);
    this.draft.subscribe((text) => keepDraft(this.#draftKey, text));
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
        const { follow, cancel } = runner;
        const stopThere = () => cancel?.call(runner, { thread: this.id });
        await this.#read(runner, () => !this.#run);
        if (this.#run || this.view.latest.stored?.status !== "running") return;
        if (this.isStopDue) await stopThere();
        else if (follow) void this.#follow((_, on) => follow.call(runner, on), stopThere);
      });
    } catch (error) {
      if (this.presence.value === "known") this.error.value = error;
    }
    this.view.flush();
    this.#loadAgainIfUnsure();
  }

  /** Nothing tells the page when a run elsewhere ends, or when the Worker is back. */
  #loadAgainIfUnsure(): void {
    const isElsewhere = this.presence.value === "known" && this.view.latest.stored?.status === "running";
    clearTimeout(this.#pollTimer);
    if (this.#run || !(isElsewhere || this.presence.value === "out of reach")) return;
    this.#pollTimer = setTimeout(() => this.load(), POLL_MS);
  }

  async #read(runner: Runner, isWanted = () => true): Promise<void> {
    const on = { thread: this.id };
    const stored = await runner.getState(on).catch((error) => {
      if (hasCode(error, "unknown_thread")) this.presence.value = this.view.latest.stored ? "deleted" : "known";
      if (hasCode(error, "unreachable", "connection_lost")) this.presence.value = "out of reach";
      throw error;
    });
    const { state, step, pendingMessages: pending = [] } = stored;
    const [audit, steps] = await Promise.all([runner.audit(on), isConversation(state) ? [] : runner.history(on)]);
    if (!isWanted()) return;
    // Not awaited, since the thread takes no input until this has returned.
    void this.#readSchedules(runner);
    if (this.presence.value !== "known") this.error.value = undefined;
    this.presence.value = "known";
    this.isStopDue &&= stored.status === "running";
    const running = stored.status === "running" && runner.follow ? stored.next : [];
    const { edits, visited } = step === this.view.latest.step ? this.view.latest : { ...this.view.latest, edits: [] };
    // An edit shows in a call's result, which one that was stopped does not have.
    const calls = this.view.latest.calls.filter(({ isEdited }) => isEdited && step === this.view.latest.step);
    this.view.set({
      ...EMPTY_VIEW,
      stored,
      state,
      step,
      pending,
      audit,
      steps: steps.reverse(),
      visited,
      running,
      calls,
      edits,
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
    this.#draftKey = `${this.connection.place}/${this.id}`;
    this.view.set({ ...this.view.latest, visited: [], sentText: typeof input === "string" ? input : undefined });
    await this.#follow(async function* (runner, on) {
      // This also fails for a thread that has been deleted, which the input would otherwise make anew.
      const present = seen && (await runner.getState({ thread: on.thread }));
      const discardPending = mayDrop && present !== undefined && isUnchanged(present, seen);
      // As a chat's run, it keeps the part of a reply that comes before a Stop.
      const options = { ...on, discardPending, "~chat": true };
      yield* runner.stream(input, options);
    });
    const wasRefused = hasCode(this.error.value, ...REFUSALS);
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
    this.isStopDue = run !== undefined && this.connection.place === "worker";
    await run?.stop();
    await run?.ended;
  }

  /** Shows the events of the run that `start` begins or joins. `stop` is given for a run that began elsewhere. */
  #follow(start: Start, stop?: () => Promise<unknown> | undefined): Promise<void> {
    if (this.#run) return this.#run.ended;
    const stopping = new AbortController();
    const { pending, running } = this.view.latest;
    // A reply that was stopped is written anew, unless new input comes after it.
    const kept = pending.filter(({ isPartial }) => !isPartial || this.view.latest.sentText !== undefined);
    this.view.set({ ...this.view.latest, drafts: {}, pending: kept, running: stop ? running : [] });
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
        void this.connection.backend.peek()?.readActivity?.(this.id);
        const calls = this.view.latest.calls.map(asStopped);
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
          this.#loadAgainIfUnsure();
        }),
      );
    // If the Worker cannot be told, this stops following it, and tells it later.
    const abort = () => stopping.abort();
    this.#run = { ended, stop: stop ? () => stop()?.catch(abort) : abort };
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
    if (event.type === "tool_end") activity.explain(event.tool, event.result);
  }

  /** Resolves to the id of a copy, as it is or as it was at `step`. */
  fork(step?: number): Promise<string> {
    return this.#use(async (runner) => {
      const thread = await runner.fork({ thread: this.id, step });
      await runner.setTitle(`Fork of ${clipped(this.view.latest.stored?.title ?? this.graph, MAX_TITLE)}`, { thread });
      return thread;
    });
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
