// `waypost/remote`: an agent or a graph that runs on a Worker. It has no wasm.

import type { AgentInput, AgentSummary, Conversation } from "../agent/run.ts";
import { record, text } from "../check/kinds.ts";
import { checkPayload } from "../check/plain.ts";
import { type ErrorData, WaypostError } from "../error.ts";
import type { Answers, OnThread } from "../graph/graph.ts";
import {
  checkEvent,
  checkTitle,
  readSchedule,
  readScheduleOptions,
  runTools,
  THREAD_OPTIONS,
} from "../graph/options.ts";
import type { Outline } from "../graph/outline.ts";
import { restoreHistory } from "../graph/restore.ts";
import type {
  AuditEntry,
  HistoryEntry,
  Interrupt,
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
} from "../graph/run.ts";
import { stringify } from "../json.ts";
import { revive } from "../platform/errors.ts";
import { abortedBefore } from "../signal.ts";
import { json, path, type RemoteOptions, send } from "./api.ts";
import { eventsOf } from "./events.ts";
import { RemoteHub } from "./hub.ts";
import {
  checkRemoteOptions,
  type RemoteRunOptions,
  readFollowOptions,
  readRemoteRunOptions,
  readRemoteSendOptions,
  readStartOptions,
  type StartOptions,
  threadOf,
} from "./options.ts";
import { holdsKey, unnamedThread } from "./unnamed.ts";

export { loginWithPopup } from "../login.ts";
export type { RemoteAgent, RemoteHub, RemoteOptions };
export { WaypostError };

interface EndEvent {
  /** Set if the Worker made the thread only for this run, because the caller named no thread. */
  temporary?: true;
}

/** What a run begins with. */
type RunRequest = { input?: unknown } | { resume: Answers };

/** An interrupt, with the thread that it waits in. */
export type WaitingInterrupt = Interrupt & { thread: string; graph?: string };

const DEFAULT_HISTORY = 50;

function checkRunRequest(request: RunRequest): void {
  record(request, "the request");
  if ("input" in request) checkPayload(request.input, "the input");
  if ("resume" in request) checkPayload(request.resume, "the answers");
}

/** The methods are those of a local agent, but a run goes on when its connection is lost. */
class RemoteAgent<State, Input, Summary> {
  readonly hub: RemoteHub;
  readonly #options: RemoteOptions;

  /** @internal */
  constructor(options: RemoteOptions) {
    this.#options = options;
    this.hub = new RemoteHub(options);
  }

  invoke(input?: Input, options: InvokeOptions & RemoteRunOptions = {}): Promise<Run<State> & Summary> {
    return this.#last(this.#stream({ input }, options ?? {}, []));
  }

  resume(answers: Answers, options: ResumeOptions & RemoteRunOptions): Promise<Run<State> & Summary> {
    return this.#last(this.#stream({ resume: answers ?? {} }, options, []));
  }

  stream(
    input?: Input,
    options: InvokeOptions & StreamOptions & RemoteRunOptions = {},
  ): AsyncGenerator<RunEvent<State, Summary>, void> {
    return this.#stream({ input }, options);
  }

  streamResume(
    answers: Answers,
    options: ResumeOptions & StreamOptions & RemoteRunOptions,
  ): AsyncGenerator<RunEvent<State, Summary>, void> {
    return this.#stream({ resume: answers ?? {} }, options);
  }

  /** Resolves as soon as the Worker has the run, which then needs nobody to listen. */
  async start(request: { input: Input } | { resume: Answers }, options: OnThread & StartOptions): Promise<void> {
    const checked = readStartOptions(options);
    checkRunRequest(request);
    const headers = { prefer: "respond-async", "idempotency-key": checked.idempotencyKey };
    await json(this.#options, path`threads/${threadOf(checked)}/runs`, {
      body: this.#body(request, checked),
      headers,
    });
  }

  /** The thread's events after the `seq` `after`, until no run is going on. A failed run's last has the type `error`. */
  async *follow(
    options: OnThread & StreamOptions & { after?: number; signal?: AbortSignal },
  ): AsyncGenerator<RunEvent<State, Summary> | { type: "error"; error: ErrorData; seq?: number }, void> {
    const checked = readFollowOptions(options);
    const thread = threadOf(checked);
    const call = { query: { events: checked.events }, signal: checked.signal };
    const isIdle = async (hasEnded: boolean) => hasEnded || (await this.getState({ thread })).status !== "running";
    const route = path`threads/${thread}/events`;
    yield* eventsOf<RunEvent<State, Summary>>(this.#options, route, call, checked.after?.toString(), isIdle);
  }

  /**
   * Gives the thread an event for `ctx.waitFor`. Resolves when the run that it resumes has ended, or with `detach` as
   * soon as the Worker has the event.
   */
  async send(name: string, payload: unknown, options: OnThread & RemoteRunOptions): Promise<Sent<State, Summary>> {
    checkEvent(name, payload);
    const checked = readRemoteSendOptions(options);
    const headers = { prefer: checked.detach ? "respond-async" : undefined, "idempotency-key": checked.idempotencyKey };
    return json(this.#options, path`threads/${threadOf(checked)}/send/${name}`, { body: stringify(payload), headers });
  }

  /** Has the thread given `input` at the times of a cron line, or once. */
  async schedule(schedule: NewSchedule<Input>, options: OnThread & Pick<InvokeOptions, "context">): Promise<Schedule> {
    const checked = readScheduleOptions(options);
    const body = { ...readSchedule(schedule), context: checked.context, graph: this.#options.graph };
    return json(this.#options, path`threads/${threadOf(checked)}/schedules`, { body });
  }

  /** The thread's schedules, the next first. */
  async schedules(options: OnThread): Promise<Schedule[]> {
    return json(this.#options, path`threads/${threadOf(THREAD_OPTIONS.getState(options))}/schedules`);
  }

  /** Resolves to whether the thread had such a schedule. */
  async unschedule(id: string, options: OnThread): Promise<boolean> {
    const thread = threadOf(THREAD_OPTIONS.getState(options));
    return this.#delete(path`threads/${thread}/schedules/${id}`, "not_found");
  }

  /** Stops the run, if there is one. The thread can be resumed. */
  async cancel(options: OnThread): Promise<ThreadState<State> & Summary> {
    const thread = threadOf(THREAD_OPTIONS.getState(options));
    return json(this.#options, path`threads/${thread}/cancel`, { body: {} });
  }

  async getState(options: OnThread): Promise<ThreadState<State> & Summary> {
    const thread = threadOf(THREAD_OPTIONS.getState(options));
    return json(this.#options, path`threads/${thread}`);
  }

  async history(options: OnThread & { limit?: number; before?: number }): Promise<HistoryEntry<State>[]> {
    const route = path`threads/${threadOf(THREAD_OPTIONS.history(options))}/history`;
    const limit = options.limit ?? DEFAULT_HISTORY;
    let entries: HistoryEntry<State>[] = [];
    // The Worker ends a page early if its steps are large.
    for (let before = options.before; ; ) {
      const query = { before, limit: limit - entries.length, changes: true };
      const page = await json<HistoryEntry<State>[]>(this.#options, route, { query });
      entries = entries.concat(restoreHistory(page));
      before = page.at(-1)?.step;
      if (before === undefined || before <= 1 || entries.length >= limit) return entries;
    }
  }

  /** Each tool call, question and answer that the thread's log has, oldest first. */
  async audit(options: OnThread): Promise<AuditEntry[]> {
    return json(this.#options, path`threads/${threadOf(THREAD_OPTIONS.audit(options))}/audit`);
  }

  /** The questions that wait for an answer, in all of the user's threads. */
  async listInterrupts(): Promise<WaitingInterrupt[]> {
    const all: WaitingInterrupt[] = [];
    for (let after: string | undefined; ; ) {
      const page: { interrupts: WaitingInterrupt[]; next?: string } = await json(this.#options, "interrupts", {
        query: { after },
      });
      all.push(...page.interrupts);
      after = page.next;
      if (after === undefined) return all;
    }
  }

  /** Deletes all of the user's threads, their memory and their logins. */
  async eraseUser(): Promise<void> {
    await json(this.#options, "user", { method: "DELETE" });
  }

  async fork(options: OnThread & { step?: number; to?: string }): Promise<string> {
    const checked = THREAD_OPTIONS.fork(options);
    const [thread, body] = [threadOf(checked), { step: checked.step, to: checked.to }];
    return (await json<OnThread>(this.#options, path`threads/${thread}/fork`, { body })).thread;
  }

  async listThreads(options: ListOptions = {}): Promise<(ThreadInfo & { expiresAt?: number })[]> {
    const query = THREAD_OPTIONS.listThreads(options);
    return (await json<{ threads: ThreadInfo[] }>(this.#options, "threads", { query })).threads;
  }

  /** An empty title brings back the start of the thread's first message. */
  async setTitle(title: string, options: OnThread): Promise<void> {
    checkTitle(title);
    const thread = threadOf(THREAD_OPTIONS.setTitle(options));
    await json(this.#options, path`threads/${thread}/title`, { method: "PUT", body: { title } });
  }

  async deleteThread(options: OnThread): Promise<boolean> {
    const thread = threadOf(THREAD_OPTIONS.deleteThread(options));
    return this.#delete(path`threads/${thread}`, "unknown_thread");
  }

  async exportThread(options: OnThread & { keep?: boolean }): Promise<string> {
    const thread = threadOf(THREAD_OPTIONS.exportThread(options));
    return (await send(this.#options, path`threads/${thread}/log`, { query: { keep: options.keep } })).text();
  }

  /** Approvals in the log that have not been used are asked for again. */
  async importThread(log: string, options: { thread?: string } = {}): Promise<string> {
    THREAD_OPTIONS.importThread(options);
    text(log, "the log");
    const own = /"type":"export".*"thread":("(?:[^"\\]|\\.)*")/.exec(log.trimEnd().split("\n").at(-1) ?? "")?.[1];
    const thread: string = options.thread ?? (own ? JSON.parse(own) : crypto.randomUUID());
    await json(this.#options, path`threads/${thread}/log`, {
      method: "PUT",
      body: log,
      query: { graph: this.#options.graph },
    });
    return thread;
  }

  /** The names that `graph` can take. */
  graphs(): Promise<string[]> {
    return json(this.#options, "graphs");
  }

  /** The graph's nodes and arrows, to draw it by. */
  outline(): Promise<Outline> {
    return json(this.#options, path`graphs/${this.#options.graph ?? "agent"}`);
  }

  /** False if the Worker says, by this code, that there is no such thing. */
  async #delete(route: string, absent: ErrorData["code"]): Promise<boolean> {
    try {
      return Boolean(await json(this.#options, route, { method: "DELETE" }));
    } catch (error) {
      if (error instanceof WaypostError && error.code === absent) return false;
      throw error;
    }
  }

  #body(request: RunRequest, { ifBusy, context, tools, rewind, "~chat": chat, by }: StartOptions) {
    const given = "resume" in request ? { by } : { ifBusy, context, tools: runTools(tools), rewind, chat };
    return { ...request, graph: this.#options.graph, ...given };
  }

  async #last(events: AsyncIterable<RunEvent<State, Summary>>): Promise<Run<State> & Summary> {
    let last: object = {};
    for await (const { type, seq, ...run } of events as AsyncIterable<{ type: string; seq: number }>) last = run;
    return last as Run<State> & Summary;
  }

  async *#stream(request: RunRequest, given: unknown, onlyEvents?: []) {
    const options = readRemoteRunOptions(given);
    checkRunRequest(request);
    const { signal, traceparent, idempotencyKey } = options;
    const isUnnamed = options.thread === undefined && !("resume" in request);
    const thread = isUnnamed ? await unnamedThread(idempotencyKey) : threadOf(options);
    if (signal?.aborted) throw abortedBefore(signal);
    const route = path`threads/${thread}/runs`;
    const discardPending = "resume" in request ? undefined : options.discardPending;
    const call = {
      body: { ...this.#body(request, options), discardPending },
      query: { events: onlyEvents ?? options.events, temporary: isUnnamed || undefined },
      headers: { traceparent, "idempotency-key": idempotencyKey ?? crypto.randomUUID() },
      signal,
    };
    // A failure to reach the Worker, or its refusal, must not cancel a run that may be someone else's.
    let wasAbandoned = true;
    try {
      const events = eventsOf<RunEvent<State, Summary> & EndEvent>(this.#options, route, call, undefined, () => false);
      for await (const event of events) {
        if (event.type === "error") throw revive({ ...event.error, thread });
        if (event.type !== "end") {
          yield event;
          continue;
        }
        wasAbandoned = false;
        // The thread of an idempotency key must stay, so that a repeat finds the run. The Worker deletes it later.
        const canDelete =
          event.temporary && event.status === "done" && idempotencyKey === undefined && !holdsKey(thread);
        if (canDelete) await this.deleteThread({ thread }).catch(() => {});
        delete event.temporary;
        yield event;
        return;
      }
    } catch (error) {
      wasAbandoned = Boolean(signal?.aborted);
      throw error;
    } finally {
      if (wasAbandoned && !options.detach) {
        // With its key, only this call's own run is cancelled: not one that it waits behind, or that has replaced it.
        const headers = { "idempotency-key": call.headers["idempotency-key"] };
        await json(this.#options, path`threads/${thread}/cancel`, { body: {}, headers }).catch(() => {});
      }
    }
  }
}

/**
 * The agent, or another graph, of a Waypost Worker.
 *
 * @example
 * const agent = remoteAgent({ url: "https://agent.example.com", token });
 * const { text } = await agent.invoke("How many orders came in today?", { thread: "t1" });
 */
export function remoteAgent<State = Conversation, Input = State extends Conversation ? AgentInput : Partial<State>>(
  options: RemoteOptions,
): RemoteAgent<State, Input, State extends Conversation ? AgentSummary<unknown> : unknown> {
  checkRemoteOptions(options);
  return new RemoteAgent(options);
}
