// Generated from `src/hub_event.rs` by `npm run generate`.

import type { ErrorData } from "./error.ts";

/**
 * What happened. The hub adds the `server` and the `user` that it concerns.
 */
export type HubEventDetails =
  | {
      type: "warning";
      message: string;
      /**
       * Set, with `tool`, if the warning means that a tool cannot be used.
       */
      code?: WarningCode;
      tool?: string;
    }
  | { type: "state"; state: ServerState; error?: ErrorData }
  | { type: "breaker"; state: BreakerState }
  | { type: "call_start"; tool: string; traceId?: string }
  | { type: "call_end"; tool: string; traceId?: string; durationMs: number; isError?: boolean; error?: ErrorData }
  | { type: "retry"; step: string; attempt: number; delayMs: number; traceId?: string; error: ErrorData }
  | { type: "failover"; to: string; tool: string; traceId?: string; error: ErrorData }
  | { type: "alert"; metric: AlertMetric; raised: boolean; value: number; threshold: number }
  | {
      type: "wire";
      direction: Direction;
      message?: unknown;
      method?: string;
      status?: number;
      headers?: Record<string, string>;
    }
  | { type: "log"; level: string; logger?: string; data: unknown }
  | { type: "list_changed"; list: ChangedList }
  | { type: "resource_updated"; uri: string }
  | { type: "elicitation_complete"; elicitationId: string };

/**
 * Why a tool cannot be used: several servers claim its name, it differs from its pin, or the model
 * cannot be given it.
 */
export type WarningCode = "name_conflict" | "tool_changed" | "tool_left_out";

/**
 * How a server stands for one user.
 */
export type ServerState = "connecting" | "ready" | "login_required" | "down" | "closed";

/**
 * A closed breaker lets calls through, an open one refuses them, and a half-open one allows a
 * single call as a trial.
 */
export type BreakerState = "closed" | "open" | "half_open";

/**
 * The thresholds of the `alerts` setting.
 */
export type AlertMetric = "errorRate" | "handshakeErrorRate" | "p95Ms";

/**
 * To the server, or from it.
 */
export type Direction = "out" | "in";

/**
 * The lists whose changes a server can announce.
 */
export type ChangedList = "tools" | "prompts" | "resources";
