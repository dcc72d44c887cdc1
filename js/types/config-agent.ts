// Generated from `src/agent/settings.rs` by `npm run generate`.

import type { Approval } from "../names.ts";
import type { ModelConfig } from "./config-model.ts";

/**
 * See `docs/agents.md`.
 */
export type AgentSettings = {
  /**
   * What a supervisor is told of this agent.
   */
  description?: string;
  /**
   * In a list, each stands in for those before it. Default: the supervisor's, or the config's.
   */
  model?: ModelConfig | ModelConfig[];
  /**
   * `{{context.key}}` in it is filled from the run's context.
   */
  system?: string;
  /**
   * Limits the agent to one group of the config's `routing`.
   */
  route?: string;
  /**
   * Sub-agents to hand work to. With these and no `route`, the agent has none of the hub's
   * tools itself.
   */
  agents?: Record<string, AgentSettings>;
  /**
   * Agents that can take the conversation over, and keep it until they hand it back.
   */
  handoffs?: Record<string, AgentSettings>;
  /**
   * Gives the model the tools `remember` and `recall`, for what it learns of the user.
   */
  memory?: boolean;
  /**
   * Gives the model tools to schedule, list and cancel follow-ups on its own thread.
   */
  followUps?: boolean;
  /**
   * The model calls its tools from scripts. The hub must have been given `code`.
   */
  code?: boolean;
  /**
   * Default: `"destructive"`. A server's or a tool's own setting comes first.
   */
  approval?: Approval;
  /**
   * Calls of the model in one run. Default: 25.
   */
  maxSteps?: number;
  /**
   * The run stops when the model asks for the same calls more often than this in a row.
   * Default: 3.
   */
  maxRepeats?: number;
  /**
   * The run stops once it has spent this many tokens since the user last spoke.
   */
  maxTokens?: number;
  /**
   * With more tools than this, the model searches for them. Default: 64.
   */
  searchAbove?: number;
  largeResults?: LargeResultSettings | boolean;
  /**
   * The final answer is JSON of this shape, and is the run's `output`.
   */
  outputSchema?: Record<string, unknown>;
  /**
   * `false` keeps the servers' own instructions from the model.
   */
  instructions?: boolean;
  /**
   * Gives the model tools to list and read the servers' resources.
   */
  resources?: boolean;
  leaseMs?: number;
  /**
   * Tool calls at once.
   */
  concurrency?: number;
};

/**
 * When a result is shown to the model as a preview and a handle. See `docs/agents.md`.
 */
export type LargeResultSettings = {
  /**
   * A result with more text than this is shown as a preview. Default: 32,000.
   */
  maxBytes?: number;
  /**
   * By full name.
   */
  tools?: Record<string, LargeResultRule>;
};

/**
 * For the results of one tool.
 */
export type LargeResultRule = { maxBytes?: number };
