// `waypost/remote`: an agent or a graph that runs on a Worker. It has no wasm.

import type { AgentInput, AgentSummary, Conversation } from "../agent/run.ts";
import { type ErrorData, WaypostError } from "../error.ts";
import type { Answers, OnThread } from "../graph/graph.ts";
import type { Outline } from "../graph/outline.ts";
import type {
  HistoryEntry,
  InputOptions,
  Run,
  RunEvent,
  RunOptions,
  StreamOptions,
  ThreadInfo,
  ThreadState,
} from "../graph/run.ts";
import { revive } from "../platform/errors.ts";
import { abortedBefore } from "../signal.ts";
import { json, path, type RemoteOptions, send } from "./api.ts";
import { eventsOf } from "./events.ts";
import { RemoteHub } from "./hub.ts";

export { loginWithPopup } from "../login.ts";
export type { RemoteAgent, RemoteHub, RemoteOptions };
export { WaypostError };

interface RemoteRunOptions {
  /** Aborting, or leaving the loop, only stops listening. Without this it cancels the run. */
  detach?: boolean;
  /** Calls with one key start one run. Default: a new key. */
  idempotencyKey?: string;
}

/** Begins the id of a thread that was given none, and so is deleted once it is done. */
const TEMPORARY = "temporary-";

/** The methods are those of a local agent, but a run goes on when its connection is lost. */
class RemoteAgent<State, Input, Summary> {
  readonly hub: RemoteHub;
  readonly #options: RemoteOptions;

  /** @internal */
  constructor(options: RemoteOptions) {
    this.#options = options;
    this.hub = new RemoteHub(options);
  }

  invoke(input?: Input, options: InputOptions & RemoteRunOptions = {}): Promise<Run<State> & Summary> {
    return this.#last(this.stream(input, { ...options, events: [] }));
  }

  resume(answers: Answers, options: RunOptions & OnThread & RemoteRunOptions): Promise<Run<State> & Summary> {
    return this.#last(this.streamResume(answers, { ...options, events: [] }));
  }

  stream(
    input?: Input,
    options: InputOptions & StreamOptions & RemoteRunOptions = {},
  ): AsyncGenerator<RunEvent<State, Summary>, void> {
    return this.#stream({ input, discardPending: options.discardPending }, options);
  }

  streamResume(
    answers: Answers,
    options: RunOptions & OnThread & StreamOptions & RemoteRunOptions,
  ): AsyncGenerator<RunEvent<State, Summary>, void> {
    return this.#stream({ resume: answers ?? {} }, options);
  }

  /** Resolves as soon as the Worker has the run, which then needs nobody to listen. */
  async start(
    request: { input: Input } | { resume: Answers },
    options: OnThread & { idempotencyKey?: string },
  ): Promise<void> {
    const headers = { prefer: "respond-async", "idempotency-key": options.idempotencyKey };
    await json(this.#options, path`threads/${options.thread}/runs`, {
      body: { ...request, graph: this.#options.graph },
      headers,
    });
  }

  /** The thread's events after the `seq` `after`, until no run is going on. A failed run's last has the type `error`. */
  async *follow(
    options: OnThread & StreamOptions & { after?: number; signal?: AbortSignal },
  ): AsyncGenerator<RunEvent<State, Summary> | { type: "error"; error: ErrorData; seq?: number }, void> {
    const call = { query: { events: options.events }, signal: options.signal };
    const isIdle = async (hasEnded: boolean) => hasEnded || (await this.getState(options)).status !== "running";
    yield* eventsOf<RunEvent<State, Summary>>(
      this.#options,
      path`threads/${options.thread}/events`,
      call,
      options.after?.toString(),
      isIdle,
    );
  }

  /** Stops the run, if there is one. The thread can be resumed. */
  async cancel({ thread }: OnThread): Promise<ThreadState<State> & Summary> {
    return json(this.#options, path`threads/${thread}/cancel`, { body: {} });
  }

  async getState({ thread }: OnThread): Promise<ThreadState<State> & Summary> {
    return json(this.#options, path`threads/${thread}`);
  }

  async history({ thread, ...query }: OnThread & { limit?: number; before?: number }): Promise<HistoryEntry<State>[]> {
    return json(this.#options, path`threads/${thread}/history`, { query });
  }

  async fork({ thread, ...body }: OnThread & { step?: number; to?: string }): Promise<string> {
    return (await json<OnThread>(this.#options, path`threads/${thread}/fork`, { body })).thread;
  }

  async listThreads(query: { after?: string; limit?: number } = {}): Promise<(ThreadInfo & { expiresAt?: number })[]> {
    return (await json<{ threads: ThreadInfo[] }>(this.#options, "threads", { query })).threads;
  }

  async deleteThread({ thread }: OnThread): Promise<boolean> {
    try {
      return Boolean(await json(this.#options, path`threads/${thread}`, { method: "DELETE" }));
    } catch (error) {
      if (error instanceof WaypostError && error.code === "unknown_thread") return false;
      throw error;
    }
  }

  async exportThread({ thread, keep }: OnThread & { keep?: boolean }): Promise<string> {
    return (await send(this.#options, path`threads/${thread}/log`, { query: { keep } })).text();
  }

  /** Approvals in the log that have not been used are asked for again. */
  async importThread(log: string, options: { thread?: string } = {}): Promise<string> {
    const own = /"type":"export".*"thread":("(?:[^"\\]|\\.)*")/.exec(log.trimEnd().split("\n").at(-1) ?? "")?.[1];
    const thread: string = options.thread ?? (own ? JSON.parse(own) : crypto.randomUUID());
    await json(this.#options, path`threads/${thread}/log`, { method: "PUT", body: log });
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

  async #last(events: AsyncIterable<RunEvent<State, Summary>>): Promise<Run<State> & Summary> {
    let last: object = {};
    for await (const { type, seq, ...run } of events as AsyncIterable<{ type: string; seq: number }>) last = run;
    return last as Run<State> & Summary;
  }

  async *#stream(request: object, options: RunOptions & StreamOptions & RemoteRunOptions) {
    const { signal, traceparent, idempotencyKey = crypto.randomUUID(), thread = TEMPORARY + idempotencyKey } = options;
    if (signal?.aborted) throw abortedBefore(signal);
    const headers = { traceparent, "idempotency-key": idempotencyKey };
    const call = {
      body: { ...request, graph: this.#options.graph },
      query: { events: options.events },
      headers,
      signal,
    };
    // A failure to reach the Worker, or its refusal, must not cancel a run that may be someone else's.
    let wasLeft = true;
    try {
      for await (const event of eventsOf<RunEvent<State, Summary>>(
        this.#options,
        path`threads/${thread}/runs`,
        call,
        undefined,
        () => false,
      )) {
        if (event.type === "error") throw revive({ ...event.error, thread });
        wasLeft = event.type !== "end";
        if (event.type === "end" && event.status === "done" && thread.startsWith(TEMPORARY))
          await this.deleteThread({ thread }).catch(() => {});
        yield event;
        if (event.type === "end") return;
      }
    } catch (error) {
      wasLeft = Boolean(signal?.aborted);
      throw error;
    } finally {
      if (wasLeft && !options.detach) await this.cancel({ thread }).catch(() => {});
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
  return new RemoteAgent(options);
}
