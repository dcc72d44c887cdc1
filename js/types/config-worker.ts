// Generated from `src/settings/worker.rs` by `npm run generate`.

/**
 * Read by the Worker only. See `docs/worker.md`.
 */
export type WorkerConfig = {
  /**
   * Lets in the users of an OpenID provider, or of Cloudflare Access.
   */
  jwt?: JwtSettings;
  /**
   * Who may do what. With it, a user may do only what some rule allows. It does not bind the
   * holder of `WAYPOST_TOKEN`.
   */
  access?: Array<AccessRule>;
  userServers?: UserServerSettings;
  /**
   * The pages that may use `/api`, `/mcp` and `/relay`.
   */
  origins?: Array<string>;
  relay?: RelaySettings;
  /**
   * Serves the hub as one MCP server at `/mcp`, and a group of `routing` at `/mcp/<group>`.
   */
  gateway?: GatewayConfig | boolean;
  limits?: WorkerLimits;
  /**
   * A thread is deleted once it has been idle this long. Default: never.
   */
  threadTtlMs?: number;
};

export type JwtSettings = {
  issuer: string;
  audience: string | string[];
  /**
   * Default: the one that the issuer's metadata names.
   */
  jwksUrl?: string;
  /**
   * Where a proxy in front, such as Cloudflare Access, puts the JWT.
   */
  header?: string;
};

/**
 * See `docs/gateway.md`.
 */
export type GatewayConfig = {
  /**
   * Lists `search_tools` and `call_tool` in place of the hub's tools.
   */
  search?: boolean;
  /**
   * Lists `search_tools` and `run_code` in place of the hub's tools. `hubOptions` must have `code`.
   */
  code?: boolean;
  /**
   * The graphs that are offered as tools, by name.
   */
  agents?: string[] | Record<string, { description?: string }>;
  /**
   * What clients call the server. Default: `"waypost"`.
   */
  name?: string;
  /**
   * For clients' models. Default: those of the servers.
   */
  instructions?: string;
  /**
   * The address that clients use, if it is not that of their requests.
   */
  url?: string;
  /**
   * Where clients get a token. Default: `worker.jwt.issuer`.
   */
  authorizationServers?: Array<string>;
  /**
   * The scopes that clients are told to ask for.
   */
  scopes?: Array<string>;
};

/**
 * Allows some users some actions.
 */
export type AccessRule = {
  /**
   * The user must have each of these claims, with one of the values given. In text, `*` stands
   * for anything. Default: every user who is signed in.
   */
  claims?: Record<string, string | number | boolean | (string | number | boolean)[]>;
  actions: AccessAction | AccessAction[];
  /**
   * Globs over the graphs' names. Default: all.
   */
  graphs?: string | string[];
  /**
   * The groups of `routing` that `call` may reach. Default: all tools.
   */
  routes?: string | string[];
  /**
   * Default: `own`.
   */
  threads?: AccessThreads;
};

/**
 * `approve` is a person's word on a call: its approval, or what became of it.
 */
export type AccessAction = "run" | "approve" | "call" | "read" | "import" | "delete" | "login" | "relay";

/**
 * Whose threads a rule is about: the user's own, or only other users'.
 */
export type AccessThreads = "own" | "others";

export type RelaySettings = { targets?: Array<string>; public?: boolean };

/**
 * For the servers that `createWorker`'s `servers` gives each user.
 */
export type UserServerSettings = {
  /**
   * Addresses that they may have, or lie below, besides public https ones.
   */
  allow?: Array<string>;
};

export type WorkerLimits = {
  bodyBytes?: number;
  runsAtOnce?: number;
  requestsPerMinute?: number;
  subrequests?: number;
};
