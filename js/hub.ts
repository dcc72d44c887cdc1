import { checkChanges } from "./check/changes.ts";
import * as kinds from "./check/kinds.ts";
import { mistake, reading, wrongType } from "./check/mistake.ts";
import { optionsReader } from "./check/options.ts";
import { checkPayload, checkPlain } from "./check/plain.ts";
import type { ServerConfig } from "./config.ts";
import type { CoreHub } from "./core.ts";
import { report, WaypostError } from "./error.ts";
import type { Diagnosis, ServerMetrics, ServerStatus, ToolChange } from "./insight.ts";
import type { Instance } from "./instance.ts";
import { parse, stringify } from "./json.ts";
import type * as mcp from "./mcp.ts";
import { type Memory, memoryOver } from "./memory.ts";
import { checkRandomness } from "./platform/randomness.ts";
import type { Runtime } from "./platform/runtime.ts";
import type { Spans } from "./platform/spans.ts";
import { abortedBefore, whenAborted } from "./signal.ts";
import type { Store } from "./stores/store.ts";

/** Which tools are meant. */
export interface ToolFilter {
  /** A group of the config's `routing`. */
  route?: string;
  server?: string;
  /** Also the tools that only an MCP App may call, and no model should see. */
  includeAppOnly?: boolean;
}

/** For any request to a server. */
export interface CallOptions {
  signal?: AbortSignal;
  timeoutMs?: number;
  onProgress?: (progress: mcp.Progress) => void;
}

/**
 * An exception in a listener is the app's bug, and must not fail the call that it was told about.
 * @internal
 */
export function listener<T>(listen: ((value: T) => void) | undefined) {
  if (!listen) return;
  return (json: string) => {
    try {
      const returned: unknown = listen(parse(json));
      if (returned instanceof Promise) returned.catch(report);
    } catch (error) {
      report(error);
    }
  };
}

/** For a call of a tool. */
export interface ToolCallOptions extends CallOptions {
  /** A person agreed to this call, as the tool's config demands. */
  approved?: boolean;
  /** Refuses a tool outside this group of the config's `routing`. */
  route?: string;
  /** The W3C trace to go on with. */
  traceparent?: string;
}

/** The names that the core takes: see `src/bindings/hub_request.rs`. */
type HubMethod = Parameters<CoreHub["perform"]>[1];

const REQUEST = { signal: kinds.signal, timeoutMs: kinds.plain, onProgress: kinds.orOff(kinds.callable) };
const FILTER = { route: kinds.plain, server: kinds.plain, includeAppOnly: kinds.plain };

const readRequestOptions = optionsReader<CallOptions>(REQUEST);
const readCallOptions = optionsReader<ToolCallOptions>({
  ...REQUEST,
  approved: kinds.plain,
  route: kinds.plain,
  traceparent: kinds.text,
});
const readToolFilter = optionsReader(FILTER);
const readSearchOptions = optionsReader({ ...FILTER, limit: kinds.plain });
const readServerFilter = optionsReader({ server: kinds.plain }, [
  { names: ["route"], hint: "A route holds only tools. Pass { server }." },
]);
const readLoginOptions = optionsReader({ redirectUrl: kinds.plain });

/**
 * The kind of the option `hub`.
 * @internal
 */
export const hubKind: kinds.Kind = (value, path) => {
  if (value instanceof Hub) return;
  // Each entry has a copy of the class, and a wasm of its own.
  if ((value as Partial<Hub> | undefined)?.shared?.entry === "waypost/hub") {
    const hint = 'Import connect from "waypost" instead.';
    throw mistake(path, 'comes from "waypost/hub", which has no graphs or agents', hint);
  }
  throw wrongType(path, "a hub", value, "Pass the result of `await connect(config)`.");
};

/**
 * What a hub and its views have in common.
 * @internal
 */
export interface Shared {
  /** The import whose `connect` made the hub. */
  entry: typeof ENTRY_NAME;
  core?: CoreHub;
  instance: Instance;
  runtime: Runtime;
  store?: Store;
  spans?: Spans;
  /** Set if a Worker has lent the hub to the app. The core knows its user's view by this. */
  lentView?: string;
  closing?: Promise<void>;
  last?: { status: string; metrics: string };
}

/** Many MCP servers as one set of tools. Made by {@link connect}. */
export class Hub {
  /** @internal */
  readonly shared: Shared;
  /** Set on a view made by {@link Hub.as}. */
  readonly user: string | undefined;

  /** @internal */
  constructor(shared: Shared, user?: string) {
    this.shared = shared;
    this.user = user;
  }

  /** @internal */
  get core(): CoreHub {
    if (this.shared.instance.failure) throw this.shared.instance.failure;
    if (this.shared.core) return this.shared.core;
    throw new WaypostError({ code: "hub_closed", message: "the hub is closed", hint: "Call connect() again." });
  }

  /**
   * What the core knows this view by.
   * @internal
   */
  get view(): string | undefined {
    return this.shared.lentView ?? this.user;
  }

  /** A Worker's hub is shared by all its users, and decides itself whom it acts for. */
  #checkNotLent(method: string, hint: string): void {
    if (this.shared.lentView === undefined) return;
    throw new WaypostError({ code: "unsupported", message: `the hub that a Worker lends has no ${method}()`, hint });
  }

  async #perform<T>(
    method: HubMethod,
    request: object,
    { signal, timeoutMs, onProgress }: CallOptions = {},
  ): Promise<T> {
    if (signal?.aborted) throw abortedBefore(signal);
    const json = stringify({ ...request, timeoutMs });
    const { core } = this;
    checkRandomness();
    return parse(await core.perform(this.view, method, json, signal && whenAborted(signal), listener(onProgress)));
  }

  /** What is remembered of this hub's user. Runs on this hub have the same as `ctx.memory`. */
  get memory(): Memory {
    return memoryOver((request) => this.#perform("memory", request));
  }

  /** Each server's state, by its key in the config. */
  status(): Record<string, ServerStatus> {
    return parse(this.shared.last?.status ?? this.core.status(this.view));
  }

  /** Counts and latencies by server, of all users together. */
  metrics(): Record<string, ServerMetrics> {
    return parse(this.shared.last?.metrics ?? this.core.metrics());
  }

  /**
   * A cheap view for another user, with their own tokens, sessions, catalogs and cached results. With the config's
   * `threadsPerUser`, the graphs and agents on it have their own threads too.
   */
  as(user: string): Hub {
    this.#checkNotLent("as", "It is the user's view already. For another user, use worker.agent().");
    if (typeof user === "string" && user && user.isWellFormed()) return new Hub(this.shared, user);
    throw new WaypostError({
      code: "invalid_input",
      message: "a user's id must be text",
      hint: "Pass a string that is not empty, and has no lone surrogate.",
    });
  }

  /** Adds a server for all users, and connects to it as `connect` would. */
  async addServer(name: string, config: ServerConfig): Promise<void> {
    this.#checkNotLent("addServer", "Use the config, or createWorker's `servers`.");
    checkPlain(config, typeof name === "string" ? name : "config");
    await new Hub(this.shared).#perform("addServer", { name, config });
  }

  /** Removes a server for all users. Calls in flight on it reject. */
  async removeServer(name: string): Promise<void> {
    this.#checkNotLent("removeServer", "Use the config, or createWorker's `servers`.");
    await new Hub(this.shared).#perform("removeServer", { name });
  }

  /** Asks every server for its tools now, so that `status()` says which of them answer. */
  async refresh(): Promise<void> {
    await this.#perform("refresh", {});
  }

  /** The tools of all servers, or of one `routing` group or server. */
  async tools(filter?: ToolFilter): Promise<mcp.Tool[]> {
    return this.#perform("tools", readToolFilter(filter ?? undefined));
  }

  /** The tools that best fit `query`, best first. Default `limit`: 5. */
  async searchTools(query: string, options?: ToolFilter & { limit?: number }): Promise<mcp.Tool[]> {
    return this.#perform("searchTools", { ...readSearchOptions(options ?? undefined), query });
  }

  /**
   * Calls a tool by its full name. A write is never sent twice: if it is not known whether it ran, this rejects with
   * `outcome_unknown`.
   */
  async call(name: string, args: object = {}, options?: ToolCallOptions): Promise<mcp.ToolResult> {
    const checked = readCallOptions(options);
    const { approved, route, traceparent: parent } = checked;
    reading("name", () => kinds.text(name, "name"));
    checkPayload(args, "the arguments");
    const call = (traceparent?: string) =>
      this.#perform<mcp.ToolResult>("call", { name, arguments: args, approved, route, traceparent }, checked);
    return await (this.shared.spans?.aroundCall(`execute_tool ${name}`, parent, call) ?? call(parent));
  }

  /** Asks a pinned server for its tools, and gives those that differ from their pins. */
  toolChanges(server: string): Promise<ToolChange[]> {
    return this.#perform("toolChanges", { server });
  }

  /**
   * Pins a server's tools as they are now, for this hub's user. Given what {@link Hub.toolChanges} gave, it pins just
   * that, so that nothing is trusted which changed after the review.
   */
  async acceptTools(server: string, changes?: ToolChange[]): Promise<void> {
    checkChanges(changes);
    await this.#perform("acceptTools", { server, changes });
  }

  async resources(filter?: { server?: string }): Promise<mcp.Resource[]> {
    return this.#perform("resources", readServerFilter(filter ?? undefined));
  }

  async resourceTemplates(filter?: { server?: string }): Promise<mcp.ResourceTemplate[]> {
    return this.#perform("resourceTemplates", readServerFilter(filter ?? undefined));
  }

  async readResource(
    server: string,
    uri: string,
    options?: CallOptions,
  ): Promise<{ contents: mcp.ResourceContents[] }> {
    return this.#perform("readResource", { server, uri }, readRequestOptions(options));
  }

  /** Asks for `resource_updated` events. Needs `listen`. */
  async subscribe(server: string, uri: string): Promise<void> {
    await this.#perform("subscribe", { server, uri });
  }

  async unsubscribe(server: string, uri: string): Promise<void> {
    await this.#perform("unsubscribe", { server, uri });
  }

  async prompts(filter?: { server?: string }): Promise<mcp.Prompt[]> {
    return this.#perform("prompts", readServerFilter(filter ?? undefined));
  }

  async getPrompt(
    server: string,
    name: string,
    args?: Record<string, string>,
    options?: CallOptions,
  ): Promise<mcp.PromptResult> {
    checkPayload(args, "the arguments");
    return this.#perform("getPrompt", { server, name, arguments: args }, readRequestOptions(options));
  }

  /** Suggestions for an argument of a prompt or a resource template. */
  async complete(server: string, request: mcp.CompletionRequest, options?: CallOptions): Promise<mcp.Completion> {
    checkPlain(request, "request");
    const { ref, argument, context } = request ?? {};
    return this.#perform("complete", { ref, argument, context, server }, readRequestOptions(options));
  }

  /** Begins a login. Send the user to `url`; the provider sends them back to `redirectUrl`. */
  async login(server: string, options?: { redirectUrl?: string }): Promise<{ url: string }> {
    return { url: await this.#perform("login", { ...readLoginOptions(options ?? undefined), server }) };
  }

  /** Finishes a login, given the whole address that the user came back to. Any hub on the same store can. */
  async finishLogin(callbackUrl: string | URL): Promise<{ server: string }> {
    return { server: await this.#perform("finishLogin", { url: reading("the address", () => String(callbackUrl)) }) };
  }

  /** Forgets the server's tokens, and revokes them if the provider can. */
  async logout(server: string): Promise<void> {
    await this.#perform("logout", { server });
  }

  /** Finds out, with harmless requests, whether the server can be reached directly, and if not why. */
  diagnose(server: string): Promise<Diagnosis> {
    return this.#perform("diagnose", { server });
  }

  /**
   * Ends runs, sessions, streams and child processes. Runs and calls in flight reject, and the runs' threads can be
   * resumed. A view ends only its own, and can be used again.
   */
  async close(): Promise<void> {
    const { shared, user } = this;
    if (shared.instance.failure || shared.lentView !== undefined) return;
    const close = async () => this.core.close(user);
    if (user !== undefined) return shared.closing ?? void (await close());
    shared.closing ??= close().then(() => {
      shared.last = { status: this.core.status(), metrics: this.core.metrics() };
      this.core.free();
      shared.core = undefined;
    });
    return shared.closing;
  }
}
