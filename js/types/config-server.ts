// Generated from `src/hub/config/server_settings.rs` by `npm run generate`.

import type { Approval, ProtocolVersion } from "../names.ts";
import type { Condition } from "./config-condition.ts";
import type { OAuthConfig } from "./config-oauth.ts";
import type {
  AlertSettings,
  BreakerSettings,
  ClientInfo,
  HealthSettings,
  LimitSettings,
  LogLevel,
  TimeoutSettings,
} from "./config-shared.ts";

/**
 * One server: a `url`, a `command` or a `binding`, and its policy.
 */
export type ServerConfig = {
  /**
   * For people, and ignored.
   */
  description?: string;
  /**
   * In a Worker: the service binding that takes this server's requests. `url` then gives only
   * the path.
   */
  binding?: string;
  url?: string;
  /**
   * Sent to the URL's origin only.
   */
  headers?: Record<string, string>;
  /**
   * Needed only to change the defaults. `false` turns OAuth off.
   */
  oauth?: OAuthConfig | boolean;
  /**
   * Found by itself when left out.
   */
  type?: Transport;
  /**
   * The same as `type`.
   */
  transport?: Transport;
  /**
   * A program to start, in Node.
   */
  command?: string;
  args?: Array<string>;
  env?: Record<string, string>;
  /**
   * A `.env` file with more variables for the program. Those of `env` come first.
   */
  envFile?: string;
  cwd?: string;
  disabled?: boolean;
  /**
   * `connect` rejects if this server is down.
   */
  required?: boolean;
  /**
   * Speak this revision and no other.
   */
  protocolVersion?: ProtocolVersion;
  /**
   * Serves another server's names, under its policy.
   */
  replicaOf?: string;
  /**
   * Of a server and its replicas, the highest is tried first. Default: 0.
   */
  priority?: number;
  /**
   * Globs over the server's own tool names.
   */
  allow?: Array<string>;
  /**
   * Wins over `allow`. A near miss of a name, such as one in another case, denies the tool too.
   */
  deny?: Array<string>;
  /**
   * Warns if the server's tools are not these.
   */
  expectTools?: Array<string>;
  /**
   * A call to make in the background on connecting, by the server's own tool name.
   */
  warmup?: Warmup;
  /**
   * Defaults to the server's key.
   */
  prefix?: string;
  approval?: Approval;
  /**
   * `false` makes every tool count as a destructive write.
   */
  trustAnnotations?: boolean;
  /**
   * Records each tool when it is first seen. One that is new or has changed since is withheld.
   */
  pin?: boolean;
  /**
   * How long the results of read-only tools are kept, for each user.
   */
  cacheMs?: number;
  /**
   * By the server's own tool names. A list means the same as `expectTools`.
   */
  tools?: Record<string, ToolConfig> | string[];
  timeouts?: TimeoutSettings;
  /**
   * See `docs/limits.md`.
   */
  limits?: LimitSettings;
  /**
   * Hold a stream open for change notifications.
   */
  listen?: boolean;
  /**
   * Ask for log messages, which arrive as `log` events.
   */
  logLevel?: LogLevel;
  clientInfo?: ClientInfo;
  /**
   * Emit `wire` events.
   */
  wireLog?: boolean;
  /**
   * Opens after `failures` (5) in a row, for `openMs` (10 s).
   */
  breaker?: BreakerSettings | boolean;
  /**
   * Pings every `intervalMs` (30 s). Not in Workers.
   */
  health?: HealthSettings | boolean;
  /**
   * Thresholds for `alert` events. Rates are from 0 to 1.
   */
  alerts?: AlertSettings;
  /**
   * Calls at once on a server. Default: no limit.
   */
  concurrency?: number;
  /**
   * How long a list of tools is fresh, whatever its server says.
   */
  catalogTtlMs?: number;
  /**
   * `false` leaves it to the server to check arguments against its own schemas.
   */
  validateArguments?: boolean;
};

/**
 * All spellings of `http` mean Streamable HTTP. `sse` is the older HTTP+SSE.
 */
export type Transport = "http" | "streamable-http" | "streamable_http" | "streamableHttp" | "sse" | "stdio";

export type Warmup = { tool: string; arguments?: Record<string, unknown> };

/**
 * Settings for one tool, which come before its server's.
 */
export type ToolConfig = {
  timeoutMs?: number;
  /**
   * With `when`, a call waits if all those conditions hold of its arguments.
   */
  approval?: Approval | { when: Condition | Condition[] };
  /**
   * Whether a call may be sent again when it is not known to have run. Default: by its
   * annotations.
   */
  repeatable?: boolean;
  /**
   * A JSON Schema that arguments must fit, besides the tool's own.
   */
  schema?: Record<string, unknown>;
  /**
   * Takes the place of the tool's own name, after the prefix.
   */
  rename?: string;
  description?: string;
  cacheMs?: number;
};
