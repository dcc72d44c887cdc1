// Generated from `src/agent/mod.rs` by `npm run generate`.

import type { ElicitRequest, ToolResult } from "../mcp.ts";
import type { ErrorData } from "./error.ts";
import type { Usage } from "./model.ts";

/**
 * What a model or a tool call does. These are live only, so a replay of the thread has none.
 */
export type AgentEvent =
  | { type: "token"; text: string }
  | { type: "reasoning"; text: string }
  | { type: "summary"; text: string; covers: number }
  | { type: "fallback"; model: string; error: ErrorData }
  | { type: "tool_input"; id: string; tool: string; text: string }
  | {
      type: "tool_start";
      id: string;
      tool: string;
      arguments: Record<string, unknown>;
      /**
       * The model's call that it serves, if a script, a tool or a hook makes it.
       */
      toolCallId?: string;
    }
  | { type: "tool_progress"; id: string; tool: string; progress: number; total?: number; message?: string }
  | { type: "tool_end"; id: string; tool: string; result?: ToolResult; error?: ErrorData };

/**
 * A call waits for a person's consent.
 */
export type ApprovalQuestion = { tool: string; arguments: Record<string, unknown> };

/**
 * The model has called a tool that the caller answers.
 */
export type ToolQuestion = { tool: string; arguments: Record<string, unknown> };

/**
 * A server's own question, in the middle of a call.
 */
export type ElicitationQuestion = { server: string; tool: string; request: ElicitRequest };

/**
 * A server wants the user to log in. Any answer says that they have.
 */
export type LoginQuestion = { server: string; tool?: string };

/**
 * Why a model is asked: for the agent's next message, to shorten its history, or by `ctx.model`.
 */
export type ModelPurpose = "turn" | "summary" | "call";

/**
 * What `onUsage` is told of one reply of a model.
 */
export type UsageReport = {
  /**
   * The name of the one that answered. A function has none, unless its settings give it one.
   */
  model: string;
  usage: Usage;
  purpose: ModelPurpose;
  thread: string;
  user?: string;
  agent?: string;
};

export type AuditType = "call" | "question" | "answer";

/**
 * How a call ended. It is `unknown` while the log has no word of that.
 */
export type AuditOutcome = "ok" | "error" | "refused" | "unknown";

/**
 * One thing that was called, asked or answered.
 */
export type AuditDetails = {
  type: AuditType;
  /**
   * When it was stored, in milliseconds since 1970. The first release did not record that.
   */
  at?: number;
  /**
   * Who gave an answer. Otherwise, whose run it was.
   */
  user?: string;
  tool?: string;
  arguments?: Record<string, unknown>;
  /**
   * The model's call that it is, or that it serves.
   */
  toolCallId?: string;
  outcome?: AuditOutcome;
  /**
   * The interrupt's id and kind, for a question or an answer.
   */
  id?: string;
  kind?: string;
  /**
   * What `ctx.interrupt` asked.
   */
  value?: unknown;
  answer?: unknown;
};
