// The `ctx` that a node, a tool or a hook is given.

import { converted } from "../check/convert.ts";
import { duration, id, plain, record, text } from "../check/kinds.ts";
import { reading, wrongType } from "../check/mistake.ts";
import { optionsReader } from "../check/options.ts";
import { checkPayload } from "../check/plain.ts";
import { storable } from "../check/storable.ts";
import type { CoreContext } from "../core.ts";
import { type ErrorData, WaypostError } from "../error.ts";
import type { Hub } from "../hub.ts";
import { parse, stringify } from "../json.ts";
import { type Memory, memoryOver } from "../memory.ts";
import { Supply } from "../model/supply.ts";
import { revive } from "../platform/errors.ts";
import { type Job, job } from "../platform/job.ts";
import type { AnyContext, NodeContext } from "./context.ts";
import { Graph } from "./graph.ts";
import { Origins } from "./origin.ts";

interface About {
  thread: string;
  user?: string;
  context?: AnyContext;
  toolCallId?: string;
  error?: ErrorData;
}

/** @internal */
export const isPromise = (value: unknown): value is PromiseLike<unknown> =>
  typeof (value as PromiseLike<unknown> | undefined)?.then === "function";

const readCallOptions = optionsReader({ timeoutMs: plain });

const readWaitOptions = optionsReader<{ timeoutMs?: number }>({ timeoutMs: duration });

/** A time that has passed is no wait. */
const wholeMs = (ms: number) => Math.max(0, Math.ceil(ms));

const never = () => new Promise<never>(() => {});

/**
 * One call of a function of the app's. The methods are bound, so that it can take them apart.
 * @internal
 */
export class Attempt implements NodeContext {
  #core: CoreContext | undefined;
  #cancelled = false;
  #abort: AbortController | undefined;
  /** Made with the first step, since until then all effects are the node's own. */
  #origins: Origins | undefined;
  #hasStopped = false;
  #about: string | About;
  readonly #hub: Hub | undefined;

  private constructor(core: CoreContext, hub: Hub | undefined) {
    this.#core = core;
    this.#hub = hub;
    this.#about = core.about();
  }

  /** Calls `use` with a `ctx`, and gives what `write` makes of its value: at once, or as a job. */
  static call(
    core: CoreContext,
    hub: Hub | undefined,
    use: (ctx: Attempt) => unknown,
    write: (value: unknown) => string,
  ): string | Job<string> {
    const attempt = new Attempt(core, hub);
    let value: unknown;
    try {
      value = use(attempt);
      if (!isPromise(value) && !attempt.#hasStopped) return write(value);
    } catch (error) {
      if (!attempt.#hasStopped) throw error;
    } finally {
      if (!isPromise(value) && !attempt.#hasStopped) attempt.#end(false);
    }
    // A stop holds even if nobody awaited it.
    const finished = Promise.resolve(value)
      .finally(() => attempt.#hasStopped && never())
      .then(write)
      .finally(() => attempt.#end(false));
    return job(finished, () => attempt.#end(true));
  }

  #end(cancelled: boolean): void {
    if (!this.#core) return;
    this.#core.free();
    this.#core = undefined;
    this.#cancelled = cancelled;
    if (cancelled) this.#abort?.abort();
  }

  async #ask<Value>(begin: (core: CoreContext) => Promise<string | undefined>): Promise<Value> {
    if (!this.#core && !this.#cancelled) {
      const hint = "Await everything that uses ctx before the node returns.";
      throw new WaypostError({ code: "invalid_input", message: "ctx was used after its node had finished", hint });
    }
    if (!this.#core || this.#hasStopped) return never();
    const origin = this.#origins?.current();
    if (origin) this.#core.setOrigin(origin.step, origin.isKnown, origin.followsUnrecordedWait);
    try {
      const json = await begin(this.#core);
      return json === undefined ? never() : parse(json);
    } finally {
      this.#origins?.noteResult();
    }
  }

  call: NodeContext["call"] = (name, args = {}, options) =>
    this.#ask((core) => {
      checkPayload(args, "the arguments");
      return core.call(stringify({ name, arguments: args, ...readCallOptions(options) }));
    });

  step = async <Value>(name: string, work: () => Value | Promise<Value>): Promise<Value> => {
    this.#origins ??= new Origins();
    const origins = this.#origins;
    // The function runs as a reaction made here, and so in the asynchronous context of this call.
    const started = Promise.withResolvers<string>();
    // Boxed, so that `undefined` comes back as it went in.
    const boxed = started.promise.then(async (key) => stringify({ value: await origins.inStep(key, work) }));
    const start = (key: string) => {
      started.resolve(key);
      return boxed;
    };
    try {
      return (await this.#ask<{ value: Value }>((core) => core.step(String(name), start))).value;
    } catch (error) {
      // The node should catch what its own function threw.
      throw error instanceof WaypostError && error.code === "node_failed" && "cause" in error ? error.cause : error;
    }
  };

  interrupt: NodeContext["interrupt"] = (value) => this.#ask((core) => core.interrupt(stringify(value)));

  sleep: NodeContext["sleep"] = async (ms) => {
    await this.#ask((core) => {
      duration(ms, "the length of a sleep");
      return core.sleep(wholeMs(ms));
    });
  };

  waitFor = async <Payload>(name: string, options?: { timeoutMs?: number }): Promise<Payload> => {
    const { payload } = await this.#ask<{ payload: Payload }>((core) => {
      text(name, "the event's name");
      id(name, "the event's name");
      const { timeoutMs } = readWaitOptions(options);
      return core.waitFor(name, timeoutMs && wholeMs(timeoutMs));
    });
    return payload;
  };

  model: NodeContext["model"] = (call) =>
    this.#ask((core) => {
      const supply = new Supply();
      const request = reading("the call", () => {
        record(call, "the call");
        return supply.json(converted(call, "", { model: supply.convertModels, outputSchema: supply.convertSchema }));
      });
      return core.model(request, supply);
    });

  run: NodeContext["run"] = (graph, input) =>
    this.#ask((core) => {
      if (!(graph instanceof Graph)) throw wrongType("the graph", "a compiled graph or an agent", graph);
      checkPayload(input, "the input");
      const [json, built] = [storable(input), graph.build(this.#hub)];
      try {
        return built.runInside(core, json);
      } finally {
        built.free();
      }
    });

  stop: NodeContext["stop"] = (code, data) =>
    this.#ask((core) => {
      text(code, "the code");
      core.stop(stringify({ code, data }));
      this.#hasStopped = true;
      return never();
    });

  emit = async (data: unknown): Promise<void> => {
    const room = this.#core?.emit(stringify(data));
    if (this.#cancelled || (room && (await room) === undefined)) await never();
  };

  get signal(): AbortSignal {
    this.#abort ??= new AbortController();
    if (this.#cancelled) this.#abort.abort();
    return this.#abort.signal;
  }

  get memory(): Memory {
    return memoryOver((request) => this.#ask((core) => core.memory(stringify(request))));
  }

  #facts(): About {
    if (typeof this.#about === "string") this.#about = parse<About>(this.#about);
    return this.#about;
  }

  get thread(): string {
    return this.#facts().thread;
  }

  get user(): string | undefined {
    return this.#facts().user;
  }

  get context(): AnyContext {
    return this.#facts().context ?? {};
  }

  get toolCallId(): string | undefined {
    return this.#facts().toolCallId;
  }

  get error(): WaypostError | undefined {
    const { error } = this.#facts();
    return error && revive(error);
  }

  /** For a `beforeModel` that gave a `model`. */
  static chooseModel(attempt: Attempt, model: unknown): void {
    const supply = new Supply();
    attempt.#core?.chooseModel(supply.json(supply.convertModels(model, "model"), "model"), supply);
  }
}
