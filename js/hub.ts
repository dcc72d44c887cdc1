import type { Config } from "./config.ts";
import { CoreHub, loadCore } from "./core.ts";
import { type ErrorData, WaypostError } from "./error.ts";
import { parse, stringify } from "./json.ts";
import { finishRedirectLogin } from "./login.ts";
import type * as mcp from "./mcp.ts";
import { job } from "./platform/job.ts";
import { abortedBefore } from "./signal.ts";
import { memoryStore } from "./stores/memory.ts";
import type { Store } from "./stores/store.ts";

type Handler<Request, Answer> = (
  request: Request,
  /** `signal` is aborted if the answer is no longer wanted. */
  about: { server: string; signal: AbortSignal },
) => Answer | Promise<Answer>;

/** `user` is set on a view made by `hub.as`. */
type ForUser<Value> = (about: { server: string; user?: string }) => Value | Promise<Value>;

/** The live things that a config, being JSON, cannot hold. */
export interface ConnectOptions {
  /** What `${NAME}` in the config reads. Default in Node: `process.env`. */
  env?: object;
  fetch?: typeof fetch;
  /** Keeps logins, and is the default store of the graphs and agents on this hub. Default: memory. */
  store?: Store;
  /** Where providers send the user back to after a login. */
  redirectUrl?: string | URL;
  /** Headers for each request to a server. An `Authorization` among them takes the place of OAuth. */
  headers?: ForUser<Record<string, string> | undefined>;
  /** The JWT for the `jwt_bearer` grant, or the user's ID token for the `enterprise` grant. */
  assertion?: ForUser<string>;
  /** The credential that the config's `relay` wants, unless it is public. */
  relayToken?: string | (() => string | Promise<string>);
  onEvent?: (event: HubEvent) => void;
  /** Puts a server's question to the user. For a URL, resolve once the user has finished there. */
  onElicit?: Handler<mcp.ElicitRequest, mcp.ElicitResult>;
  /** Lets servers use the app's model. MCP has deprecated sampling. */
  onSample?: Handler<mcp.SampleRequest, mcp.SampleResult>;
  /** MCP has deprecated roots. */
  roots?: mcp.Root[] | ((about: { server: string }) => mcp.Root[] | Promise<mcp.Root[]>);
}

export interface ServerStatus {
  state: "connecting" | "ready" | "login_required" | "down" | "closed";
  /** How many tools it has. */
  tools: number;
  error?: ErrorData;
  protocolVersion?: string;
  transport?: "http" | "sse" | "stdio";
  serverInfo?: { name: string; version: string; title?: string };
  capabilities?: Record<string, unknown>;
  instructions?: string;
}

/** What keeps this runtime from a server. See `docs/cors.md`. */
export type Diagnosis = { relayed: boolean } & (
  | { ok: true }
  | {
      ok: false;
      problem: "unreachable" | "no_cors" | "header_refused" | "header_not_exposed" | "origin_refused" | "mixed_content";
      /** The headers that are refused or not exposed. */
      headers: string[];
      message: string;
      /** The response headers for the server to add. */
      fix: Record<string, string>;
      /** It was told from which requests got through, and not seen. */
      inferred: boolean;
    }
);

export type HubEvent =
  | { type: "state"; server: string; state: ServerStatus["state"]; error?: ErrorData }
  | { type: "warning"; server?: string; message: string }
  | { type: "log"; server: string; level: string; logger?: string; data: unknown }
  | { type: "list_changed"; server: string; list: "tools" | "prompts" | "resources" }
  | { type: "resource_updated"; server: string; uri: string }
  | { type: "elicitation_complete"; server: string; elicitationId: string };

export interface CallOptions {
  signal?: AbortSignal;
  timeoutMs?: number;
  onProgress?: (progress: mcp.Progress) => void;
}

/** An exception in a listener is the app's bug, and must not fail the call that it was told about. */
function listener<T>(listen: ((value: T) => void) | undefined) {
  if (!listen) return;
  return (json: string) => {
    try {
      listen(parse(json));
    } catch (error) {
      console.error(error);
    }
  };
}

function handler<Request>(handle: Handler<Request, unknown> | undefined) {
  if (!handle) return;
  return (server: string, request: string) => {
    const unwanted = new AbortController();
    const answer = async () => stringify(await handle(parse(request), { server, signal: unwanted.signal }));
    return job(answer(), () => unwanted.abort());
  };
}

/**
 * Connects to all servers side by side. Rejects only for a bad config, or a `required` server that is down.
 *
 * @example
 * const hub = await connect({ mcpServers: { docs: { url: "https://docs.example.com/mcp" } } });
 * await hub.call("docs__search", { query: "refunds" });
 */
export async function connect(config: Config, options: ConnectOptions = {}): Promise<Hub> {
  const runtime = await loadCore();
  const { roots, headers, assertion, relayToken, redirectUrl } = options;
  const forUser = (give?: ForUser<unknown>) =>
    handler(give && ((about: object, { server }) => give({ ...about, server })));
  const core = new CoreHub({ ...runtime, fetch: options.fetch }, stringify(config), {
    env: options.env ?? runtime.env,
    store: options.store ?? memoryStore(),
    redirectUrl: redirectUrl && String(redirectUrl),
    event: listener(options.onEvent),
    elicit: handler(options.onElicit),
    sample: handler(options.onSample),
    roots: handler(roots && (async (_, about) => ({ roots: Array.isArray(roots) ? roots : await roots(about) }))),
    headers: forUser(headers),
    assertion: forUser(assertion),
    relayToken: handler(relayToken ? () => (typeof relayToken === "string" ? relayToken : relayToken()) : undefined),
  });
  const hub = new Hub(core, options.store);
  try {
    if (runtime.pageOrigin && redirectUrl) {
      const warn = ({ server, message }: WaypostError) => options.onEvent?.({ type: "warning", server, message });
      await finishRedirectLogin(hub).catch(warn);
    }
    await core.perform("connect", "{}", undefined);
  } catch (error) {
    await hub.close();
    throw error;
  }
  return hub;
}

/** Many MCP servers as one set of tools. Made by {@link connect}. */
export class Hub {
  #core: CoreHub | undefined;
  #lastStatus = "{}";
  #closing: Promise<void> | undefined;
  /** @internal */
  readonly store: Store | undefined;

  /** @internal */
  constructor(core: CoreHub, store: Store | undefined) {
    this.#core = core;
    this.store = store;
  }

  /** @internal */
  get core(): CoreHub {
    if (this.#core) return this.#core;
    throw new WaypostError({ code: "hub_closed", message: "the hub is closed", hint: "Call connect() again." });
  }

  async #perform<T>(method: string, request: object, { signal, timeoutMs, onProgress }: CallOptions = {}): Promise<T> {
    if (signal?.aborted) throw abortedBefore(signal);
    const json = stringify({ ...request, timeoutMs });
    return parse(await this.core.perform(method, json, signal ?? undefined, listener(onProgress)));
  }

  /** Each server's state, by its key in the config. */
  status(): Record<string, ServerStatus> {
    return parse(this.#core?.status() ?? this.#lastStatus);
  }

  /** The tools of all servers, or of one `routing` group or server. */
  tools(filter: { route?: string; server?: string } = {}): Promise<mcp.Tool[]> {
    return this.#perform("tools", filter);
  }

  /**
   * Calls a tool by its full name. A write is never sent twice: if it is not known whether it ran, this rejects with
   * `outcome_unknown`. Pass `approved` for a tool whose config demands approval.
   */
  call(name: string, args: object = {}, options: CallOptions & { approved?: boolean } = {}): Promise<mcp.ToolResult> {
    return this.#perform("call", { name, arguments: args, approved: options.approved }, options);
  }

  resources(filter: { server?: string } = {}): Promise<mcp.Resource[]> {
    return this.#perform("resources", filter);
  }

  resourceTemplates(filter: { server?: string } = {}): Promise<mcp.ResourceTemplate[]> {
    return this.#perform("resourceTemplates", filter);
  }

  readResource(server: string, uri: string, options?: CallOptions): Promise<{ contents: mcp.ResourceContents[] }> {
    return this.#perform("readResource", { server, uri }, options);
  }

  /** Asks for `resource_updated` events. Needs `listen`. */
  async subscribe(server: string, uri: string): Promise<void> {
    await this.#perform("subscribe", { server, uri });
  }

  async unsubscribe(server: string, uri: string): Promise<void> {
    await this.#perform("unsubscribe", { server, uri });
  }

  prompts(filter: { server?: string } = {}): Promise<mcp.Prompt[]> {
    return this.#perform("prompts", filter);
  }

  getPrompt(
    server: string,
    name: string,
    args?: Record<string, string>,
    options?: CallOptions,
  ): Promise<mcp.PromptResult> {
    return this.#perform("getPrompt", { server, name, arguments: args }, options);
  }

  /** Suggestions for an argument of a prompt or a resource template. */
  complete(server: string, request: mcp.CompletionRequest, options?: CallOptions): Promise<mcp.Completion> {
    return this.#perform("complete", { ...request, server }, options);
  }

  /** Begins a login. Send the user to `url`; the provider sends them back to `redirectUrl`. */
  login(server: string, options: { redirectUrl?: string } = {}): Promise<{ url: string }> {
    return this.#perform("login", { ...options, server });
  }

  /** Finishes a login, given the whole address that the user came back to. Any hub on the same store can. */
  finishLogin(callbackUrl: string | URL): Promise<{ server: string }> {
    return this.#perform("finishLogin", { url: String(callbackUrl) });
  }

  /** Forgets the server's tokens, and revokes them if the provider can. */
  async logout(server: string): Promise<void> {
    await this.#perform("logout", { server });
  }

  /** Finds out, with harmless requests, whether the server can be reached directly, and if not why. */
  diagnose(server: string): Promise<Diagnosis> {
    return this.#perform("diagnose", { server });
  }

  /** Ends sessions, streams and child processes. Calls in flight reject. */
  close(): Promise<void> {
    this.#closing ??= this.core.close().then(() => {
      this.#lastStatus = this.core.status();
      this.core.free();
      this.#core = undefined;
    });
    return this.#closing;
  }
}
