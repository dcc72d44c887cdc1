// The unions here are generated from the core's tables by `cargo test`: see `src/typescript.rs`.

/** Stable: a code keeps its meaning in every release, though new ones may come. See `docs/errors.md`. */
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
  | "rate_limited"
  | "key_reused"
  | "internal"
  | "not_found"
  | "method_not_allowed";

/** Which calls wait for a person. A tool with no annotations counts as destructive. */
export type Approval = "never" | "destructive" | "writes" | "always";

/** The reducers that need no code. */
export type BuiltInReducer = "replace" | "append" | "sum" | "merge" | "messages";

/** The model APIs. See `docs/models.md`. */
export type Provider = "openai" | "openai-compatible" | "anthropic" | "gemini" | "workers-ai";

/** The revisions of MCP, newest first. */
export type ProtocolVersion = "2026-07-28" | "2025-11-25" | "2025-06-18" | "2025-03-26" | "2024-11-05";

/** MCP's levels of log message, mildest first. */
export type LogLevel = "debug" | "info" | "notice" | "warning" | "error" | "critical" | "alert" | "emergency";

/** The ways to get a token. See `docs/oauth.md`. */
export type Grant = "authorization_code" | "client_credentials" | "jwt_bearer" | "enterprise";

/** How a client proves itself at the token endpoint. */
export type AuthMethod = "none" | "client_secret_basic" | "client_secret_post" | "private_key_jwt";

/** How a server stands for one user. */
export type ServerState = "connecting" | "ready" | "login_required" | "down" | "closed";
