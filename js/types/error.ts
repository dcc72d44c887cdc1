// Generated from `src/error.rs` by `npm run generate`.

/**
 * Stable: a code keeps its meaning in every release, though new ones may come. See
 * `docs/errors.md`.
 */
export type ErrorCode =
  | "invalid_config"
  | "invalid_input"
  | "aborted"
  | "timeout"
  | "limit_exceeded"
  | "unreachable"
  | "connection_lost"
  | "http_error"
  | "unauthorized"
  | "login_required"
  | "oauth_failed"
  | "cors_blocked"
  | "relay_refused"
  | "redirect_refused"
  | "protocol_error"
  | "unsupported_version"
  | "session_expired"
  | "server_error"
  | "unsupported"
  | "input_required"
  | "invalid_output"
  | "task_cancelled"
  | "unknown_server"
  | "unknown_tool"
  | "name_conflict"
  | "tool_denied"
  | "tool_changed"
  | "invalid_arguments"
  | "hook_failed"
  | "circuit_open"
  | "approval_required"
  | "approval_refused"
  | "outcome_unknown"
  | "hub_closed"
  | "invalid_graph"
  | "unknown_graph"
  | "invalid_update"
  | "write_conflict"
  | "node_failed"
  | "unknown_interrupt"
  | "unknown_thread"
  | "thread_busy"
  | "thread_interrupted"
  | "thread_exists"
  | "thread_sealed"
  | "thread_mismatch"
  | "thread_damaged"
  | "thread_too_new"
  | "lease_lost"
  | "store_failed"
  | "model_error"
  | "context_exceeded"
  | "tool_failed"
  | "body_too_large"
  | "forbidden"
  | "overloaded"
  | "rate_limited"
  | "key_reused"
  | "internal"
  | "not_found"
  | "method_not_allowed";

/**
 * An error as plain data, as it appears in events, statuses and the Worker's replies.
 */
export type ErrorData = {
  code: ErrorCode;
  message: string;
  /**
   * The next thing to try.
   */
  hint: string;
  server?: string;
  tool?: string;
  /**
   * The protocol method or the graph node that failed.
   */
  step?: string;
  /**
   * The thread to resume.
   */
  thread?: string;
  /**
   * The HTTP status, if there was one.
   */
  status?: number;
  /**
   * The server's own error or result.
   */
  data?: unknown;
  cause?: unknown;
};
