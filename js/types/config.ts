// Generated from `src/hub/config/root_settings.rs` by `npm run generate`.

import type { AgentSettings } from "./config-agent.ts";
import type { GraphDeclaration } from "./config-graph.ts";
import type { ModelConfig } from "./config-model.ts";
import type { ServerConfig } from "./config-server.ts";
import type {
  AlertSettings,
  BreakerSettings,
  ClientInfo,
  HealthSettings,
  LimitSettings,
  LogLevel,
  TimeoutSettings,
} from "./config-shared.ts";
import type { WorkerConfig } from "./config-worker.ts";

/**
 * Plain JSON, the same in every runtime. See `docs/config.md`.
 */
export type Config = {
  $schema?: string;
  mcpServers?: Record<string, ServerConfig>;
  /**
   * In place of `mcpServers`: as VS Code has it, or as a list.
   */
  servers?: Record<string, ServerConfig> | (ServerConfig & { name: string })[];
  /**
   * VS Code's. The `default` of each is used if its variable is not set.
   */
  inputs?: Array<unknown>;
  /**
   * Named groups of tools: servers, prefixes, or globs over full names.
   */
  routing?: Record<string, Array<string>>;
  /**
   * What `waypost lock` writes: by server, the definition of each tool that is trusted. Those
   * servers have no other tools.
   */
  pins?: Record<string, Record<string, object>>;
  /**
   * The address of a Worker's `/relay`, for servers that CORS keeps a page from.
   */
  relay?: string;
  /**
   * The model of any agent that names none.
   */
  model?: ModelConfig | ModelConfig[];
  /**
   * The Worker's agent.
   */
  agent?: AgentSettings;
  graphs?: Record<string, GraphDeclaration>;
  worker?: WorkerConfig;
  /**
   * Gives each view of `hub.as` thread ids of its own. Default: all users of a store share them.
   */
  threadsPerUser?: boolean;
  /**
   * Puts prompts, replies, arguments and results into the spans of runs. Default: `false`.
   */
  traceContent?: boolean;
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
