// Generated from `src/agent/declared/settings.rs` by `npm run generate`.

import type { BuiltInReducer } from "../names.ts";
import type { AgentSettings } from "./config-agent.ts";
import type { Condition } from "./config-condition.ts";
import type { RetrySettings } from "./config-node.ts";

/**
 * A graph that needs no code: an agent, or a flow of nodes. See `docs/graphs.md`.
 */
export type GraphDeclaration =
  | { description?: string; agent: AgentSettings }
  | {
      description?: string;
      state?: Record<string, BuiltInReducer>;
      nodes: Record<string, DeclaredNode>;
      /**
       * `"START"` and `"END"` are the ends. A list on the left is a join.
       */
      edges: [from: string | string[], to: string | string[]][];
      maxSteps?: number;
      leaseMs?: number;
      concurrency?: number;
    };

/**
 * Strings in `arguments` and `input` may hold `{{key.path}}` references to the state, or to the
 * run's `context`.
 */
export type DeclaredNode =
  | {
      tool: string;
      arguments?: Record<string, unknown>;
      /**
       * The key of the state that takes the result.
       */
      output?: string;
      description?: string;
      retry?: RetrySettings;
      timeoutMs?: number;
      onError?: string;
      optional?: boolean;
    }
  | {
      agent: AgentSettings;
      /**
       * With no `input`, the agent works on the state's `messages`.
       */
      input?: unknown;
      /**
       * The key of the state that takes the result.
       */
      output?: string;
      description?: string;
      retry?: RetrySettings;
      timeoutMs?: number;
      onError?: string;
      optional?: boolean;
    }
  | {
      description?: string;
      /**
       * The first branch whose conditions hold is taken. The last has none.
       */
      router: Array<BranchSettings>;
    }
  | {
      description?: string;
      /**
       * In milliseconds, or a reference to that.
       */
      sleep: number | string;
    }
  | {
      description?: string;
      /**
       * The event's name. It may hold references.
       */
      waitFor: string;
      /**
       * A number, or a reference to one. Without it, the node waits for ever.
       */
      timeoutMs?: number | string;
      /**
       * The key of the state that takes the event's payload, or `null` after the timeout.
       */
      output?: string;
    };

export type BranchSettings = { when?: Condition | Condition[]; to: string | string[] };
