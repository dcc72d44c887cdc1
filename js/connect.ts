import type { Config, ServerConfig } from "./config.ts";
import { currentCore, loadCore } from "./core.ts";
import { type Embed, similarity } from "./embed.ts";
import type { ErrorData, WaypostError } from "./error.ts";
import { type Handler, handler } from "./handler.ts";
import { Hub, listener } from "./hub.ts";
import type { HubEvent } from "./insight.ts";
import { stringify } from "./json.ts";
import { finishRedirectLogin } from "./login.ts";
import type * as mcp from "./mcp.ts";
import { Spans, type Tracer } from "./platform/spans.ts";
import { memoryStore } from "./stores/memory.ts";
import type { Store } from "./stores/store.ts";

/** `user` is set on a view made by `hub.as`. */
type ForUser<Value> = (about: { server: string; user?: string }) => Value | Promise<Value>;

/** What `beforeCall` and `afterCall` are told of a call. */
export interface HookedCall {
  /** The full name. */
  tool: string;
  server: string;
  arguments: Record<string, unknown>;
  user?: string;
  traceId?: string;
}

// biome-ignore lint/suspicious/noConfusingVoidType: a hook need not return anything.
type Hook<Call, Change> = (call: Call) => Change | void | Promise<Change | void>;

/** The live things that a config, being JSON, cannot hold. */
export interface ConnectOptions {
  /** What `${NAME}` in the config reads, and where bindings are found. Default in Node: `process.env`. */
  env?: object;
  fetch?: typeof fetch;
  /** Keeps logins and catalogs, and is the default store of the graphs and agents on this hub. Default: memory. */
  store?: Store;
  /** `false` keeps lists of tools out of `store`, so that each `connect` asks every server. */
  storeCatalogs?: boolean;
  /** Where providers send the user back to after a login. */
  redirectUrl?: string | URL;
  /** Headers for each request to a server. An `Authorization` among them takes the place of OAuth. */
  headers?: ForUser<Record<string, string> | undefined>;
  /** The JWT for the `jwt_bearer` grant, or the user's ID token for the `enterprise` grant. */
  assertion?: ForUser<string>;
  /** The credential that the config's `relay` wants, unless it is public. */
  relayToken?: string | (() => string | Promise<string>);
  onEvent?: (event: HubEvent) => void;
  /** Runs before a call is checked and sent. It may give other `arguments` or a `result`, or throw to refuse. */
  beforeCall?: Hook<HookedCall, { arguments?: Record<string, unknown>; result?: mcp.ToolResult }>;
  /** Runs after a call has ended either way. It may give another `result`. */
  afterCall?: Hook<HookedCall & { result?: mcp.ToolResult; error?: ErrorData }, { result?: mcp.ToolResult }>;
  /** Makes `searchTools` go by meaning as well as by words. */
  embed?: Embed;
  /** From OpenTelemetry's `trace.getTracer()`. */
  tracer?: Tracer;
  /** Puts a server's question to the user. For a URL, resolve once the user has finished there. */
  onElicit?: Handler<mcp.ElicitRequest, mcp.ElicitResult>;
  /** Lets servers use the app's model. MCP has deprecated sampling. */
  onSample?: Handler<mcp.SampleRequest, mcp.SampleResult>;
  /** MCP has deprecated roots. */
  roots?: mcp.Root[] | ((about: { server: string }) => mcp.Root[] | Promise<mcp.Root[]>);
}

/**
 * Connects to all servers side by side. `config` may be the text of a file.
 * Rejects only for a bad config, or a `required` server that is down.
 *
 * @example
 * const hub = await connect({ mcpServers: { docs: { url: "https://docs.example.com/mcp" } } });
 * await hub.call("docs__search", { query: "refunds" });
 */
export async function connect(
  config: Config | Record<string, ServerConfig> | string,
  options: ConnectOptions = {},
): Promise<Hub> {
  const runtime = await loadCore();
  const { roots, headers, assertion, relayToken, redirectUrl } = options;
  const forUser = (give?: ForUser<unknown>) => handler(give && ((_, { signal, ...about }) => give(about)));
  const spans = options.tracer && new Spans(options.tracer);
  const text = typeof config === "string" ? config : stringify(config);
  const env = options.env ?? runtime.env;
  const instance = currentCore();
  const core = new instance.classes.CoreHub({ ...runtime, fetch: options.fetch, env, spans }, text, {
    env,
    store: options.store ?? memoryStore(),
    keepsCatalogs: Boolean(options.store) && options.storeCatalogs !== false,
    beforeCall: handler(options.beforeCall),
    afterCall: handler(options.afterCall),
    similarity: handler(options.embed && similarity(options.embed)),
    redirectUrl: redirectUrl && String(redirectUrl),
    event: listener(options.onEvent),
    elicit: handler(options.onElicit),
    sample: handler(options.onSample),
    roots: handler(roots && (async (_, about) => ({ roots: Array.isArray(roots) ? roots : await roots(about) }))),
    headers: forUser(headers),
    assertion: forUser(assertion),
    relayToken: handler(relayToken ? () => (typeof relayToken === "string" ? relayToken : relayToken()) : undefined),
  });
  const hub = new Hub({ core, instance, runtime, store: options.store, spans });
  try {
    if (runtime.pageOrigin && redirectUrl) {
      const warn = ({ server, message }: WaypostError) => options.onEvent?.({ type: "warning", server, message });
      await finishRedirectLogin(hub).catch(warn);
    }
    await core.perform(undefined, "connect", "{}", undefined);
  } catch (error) {
    await hub.close();
    throw error;
  }
  return hub;
}
