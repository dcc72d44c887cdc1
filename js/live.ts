// The live things that a hub is given beside its config: see `src/bindings/live.rs`.

import * as kinds from "./check/kinds.ts";
import { wrongType } from "./check/mistake.ts";
import { checkPlain } from "./check/plain.ts";
import type { CodeMode } from "./code/types.ts";
import type { ErrorData } from "./error.ts";
import { type Handler, handler } from "./handler.ts";
import { listener } from "./hub.ts";
import type { HubEvent } from "./insight.ts";
import type * as mcp from "./mcp.ts";
import type { Tracer } from "./platform/spans.ts";
import { type Rerank, relevance } from "./search/rerank.ts";
import { type Embed, similarity } from "./search/similarity.ts";
import { memoryStore } from "./stores/memory.ts";
import type { Store } from "./stores/store.ts";

/** `user` is set on a view made by `hub.as`. */
type ForUser<Value, More = object> = (about: { server: string; user?: string } & More) => Value | Promise<Value>;

/** What `beforeCall` and `afterCall` are told of a call. */
export interface HookedCall {
  /** The full name. */
  tool: string;
  server: string;
  arguments: Record<string, unknown>;
  user?: string;
  traceId?: string;
  /** That of the run which makes the call, if it has one. */
  context?: Record<string, unknown>;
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
  /** `false` keeps lists of tools, and their vectors, out of `store`, so that each `connect` asks every server. */
  storeCatalogs?: boolean;
  /** Where providers send the user back to after a login. */
  redirectUrl?: string | URL;
  /**
   * Headers for each request to a server. An `Authorization` among them takes the place of OAuth. A request for a
   * run's call has the run's `context`.
   */
  headers?: ForUser<Record<string, string> | undefined, Pick<HookedCall, "context">>;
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
  /** Has its say on the order of the best tools that a search finds. */
  rerank?: Rerank;
  /** Where scripts run, for the agents and gateways on this hub that say `code: true`. */
  code?: CodeMode;
  /** From OpenTelemetry's `trace.getTracer()`. */
  tracer?: Tracer;
  /** Puts a server's question to the user. For a URL, resolve once the user has finished there. */
  onElicit?: Handler<mcp.ElicitRequest, mcp.ElicitResult>;
  /** Lets servers use the app's model. MCP has deprecated sampling. */
  onSample?: Handler<mcp.SampleRequest, mcp.SampleResult>;
  /** MCP has deprecated roots. */
  roots?: mcp.Root[] | ((about: { server: string }) => mcp.Root[] | Promise<mcp.Root[]>);
}

const hook = kinds.orOff(kinds.callable);

const rootList: kinds.Kind = (value, path) => {
  if (!Array.isArray(value)) throw wrongType(path, "a list or a function", value);
  checkPlain(value, path);
};

/** @internal */
export const CONNECT_OPTIONS = {
  store: kinds.store,
  storeCatalogs: kinds.flag,
  env: kinds.record,
  fetch: kinds.callable,
  redirectUrl: kinds.orOff(kinds.address),
  headers: hook,
  assertion: hook,
  relayToken: kinds.orOff(kinds.orFunction(kinds.text)),
  onEvent: hook,
  beforeCall: hook,
  afterCall: hook,
  embed: hook,
  rerank: hook,
  code: kinds.orOff(kinds.sandbox),
  tracer: kinds.orOff(kinds.withMethods("a tracer", ["startSpan"], "Pass OpenTelemetry's trace.getTracer(name).")),
  onElicit: hook,
  onSample: hook,
  roots: kinds.orOff(kinds.orFunction(rootList)),
};

/** A `Headers` or a `Map` would be written as `{}`, and the request would go out without them. */
function checkedHeaders(headers: ForUser<unknown>): ForUser<unknown> {
  return async (about) => {
    const given = await headers(about);
    checkPlain(given, "the headers function's result");
    return given;
  };
}

/** @internal */
export function liveOptions(options: ConnectOptions, env: object | undefined) {
  const { roots, headers, assertion, relayToken, redirectUrl } = options;
  const forUser = (give?: ForUser<unknown>) => handler(give && ((_, { signal, ...about }) => give(about)));
  return {
    env,
    store: options.store ?? memoryStore(),
    keepsCatalogs: Boolean(options.store) && options.storeCatalogs !== false,
    beforeCall: handler(options.beforeCall),
    afterCall: handler(options.afterCall),
    similarity: handler(options.embed && similarity(options.embed)),
    rerank: handler(options.rerank && relevance(options.rerank)),
    code: options.code,
    redirectUrl: redirectUrl && String(redirectUrl),
    event: listener(options.onEvent),
    elicit: handler(options.onElicit),
    sample: handler(options.onSample),
    roots: handler(roots && (async (_, about) => ({ roots: Array.isArray(roots) ? roots : await roots(about) }))),
    headers: forUser(headers && checkedHeaders(headers)),
    assertion: forUser(assertion),
    relayToken: handler(relayToken ? () => (typeof relayToken === "string" ? relayToken : relayToken()) : undefined),
  };
}
