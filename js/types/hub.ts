// Generated from `src/hub/mod.rs` by `npm run generate`.

import type { ErrorCode, ErrorData } from "./error.ts";
import type { BreakerState, ServerState } from "./hub-event.ts";
import type { ProtocolVersion, TransportKind } from "./mcp.ts";

/**
 * Which calls wait for a person. A tool with no annotations counts as destructive.
 */
export type Approval = "never" | "destructive" | "writes" | "always";

/**
 * How one server stands, for the user of a hub or a view.
 */
export type ServerStatus = {
  state: ServerState;
  /**
   * How many tools it has.
   */
  tools: number;
  /**
   * How many more are withheld because they differ from their pins, if any are.
   */
  withheld?: number;
  breaker: BreakerState;
  replicaOf?: string;
  /**
   * Where its logins come back to, if its config says so.
   */
  redirectUrl?: string;
  /**
   * Why it is down.
   */
  error?: ErrorData;
  protocolVersion?: ProtocolVersion;
  transport?: TransportKind;
  serverInfo?: { name: string; version: string; title?: string };
  capabilities?: Record<string, unknown>;
  instructions?: string;
};

/**
 * One server's tallies, of all users together.
 */
export type ServerMetrics = {
  handshakes: Tally;
  calls: Tally;
  /**
   * By full name.
   */
  tools: Record<string, Tally>;
};

/**
 * How often something was tried, how it ended and how long it took.
 */
export type Tally = {
  total: number;
  succeeded: number;
  failed: number;
  /**
   * `tool_error` counts results with `isError`.
   */
  errors: Partial<Record<ErrorCode | "tool_error", number>>;
  /**
   * Of the latest 256.
   */
  latencyMs: { p50?: number; p95?: number; p99?: number };
};

/**
 * How one tool differs from its pin.
 */
export type ToolChange = {
  /**
   * The server's own name for it.
   */
  tool: string;
  change: ToolChangeKind;
  /**
   * Of a changed tool, the members of its definition that differ, such as `annotations`.
   */
  fields: Array<string>;
  /**
   * The pinned definition.
   */
  before?: Record<string, unknown>;
  /**
   * The one that the server gives now.
   */
  after?: Record<string, unknown>;
};

export type ToolChangeKind = "added" | "changed" | "removed";
