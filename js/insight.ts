// What a hub tells of itself. See `docs/routing.md`.

import type { ErrorData } from "./error.ts";
import type { ErrorCode, ProtocolVersion, ServerState } from "./names.ts";

/** How one server stands, for the user of a hub or a view. */
export interface ServerStatus {
  state: ServerState;
  /** How many tools it has. */
  tools: number;
  breaker: "closed" | "open" | "half_open";
  replicaOf?: string;
  error?: ErrorData;
  protocolVersion?: ProtocolVersion;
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

/** How often something was tried, how it ended and how long it took. */
export interface Tally {
  total: number;
  succeeded: number;
  failed: number;
  /** `tool_error` counts results with `isError`. */
  errors: Partial<Record<ErrorCode | "tool_error", number>>;
  /** Of the latest 256. */
  latencyMs: { p50?: number; p95?: number; p99?: number };
}

/** One server's tallies, of all users together. */
export interface ServerMetrics {
  handshakes: Tally;
  calls: Tally;
  /** By full name. */
  tools: Record<string, Tally>;
}

/** `user` is set on what happened in a view made by `hub.as`. */
export type HubEvent = { user?: string } & (
  | { type: "warning"; server?: string; message: string }
  | ({ server: string } & (
      | { type: "state"; state: ServerStatus["state"]; error?: ErrorData }
      | { type: "breaker"; state: ServerStatus["breaker"] }
      | { type: "call_start"; tool: string; traceId?: string }
      | { type: "call_end"; tool: string; traceId?: string; durationMs: number; isError?: boolean; error?: ErrorData }
      | { type: "retry"; step: string; attempt: number; delayMs: number; traceId?: string; error: ErrorData }
      | { type: "failover"; to: string; tool: string; traceId?: string; error: ErrorData }
      | {
          type: "alert";
          metric: "errorRate" | "handshakeErrorRate" | "p95Ms";
          raised: boolean;
          value: number;
          threshold: number;
        }
      | {
          type: "wire";
          direction: "out" | "in";
          message?: unknown;
          method?: string;
          status?: number;
          headers?: Record<string, string>;
        }
      | { type: "log"; level: string; logger?: string; data: unknown }
      | { type: "list_changed"; list: "tools" | "prompts" | "resources" }
      | { type: "resource_updated"; uri: string }
      | { type: "elicitation_complete"; elicitationId: string }
    ))
);
