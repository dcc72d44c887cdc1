import type { CodeMode } from "../code/types.ts";
import type { AgentSettings, LargeResults } from "../config.ts";
import type { AnyContext, NodeContext } from "../graph/context.ts";
import type { Hub } from "../hub.ts";
import type { Model } from "../model/types.ts";
import type { Approval } from "../names.ts";
import type { Schema, SchemaOf } from "../schema.ts";
import type { Store } from "../stores/store.ts";
import type { UsageReport } from "../types/agent.ts";
import type { Middleware, PendingCall } from "./middleware.ts";
import type { DefinedTool, LocalTool, ToolContext } from "./tool.ts";

export type { UsageReport };

/** Makes the preview of a large result, in place of its first bytes. */
export type Trim = (text: string, call: { tool: string; arguments: Record<string, unknown> }) => unknown;

type AnyTool<Context> = LocalTool<never, NoInfer<Context>> | DefinedTool<never, ToolContext<Context>>;

type Live = "model" | "system" | "code" | "approval" | "agents" | "handoffs" | "largeResults" | "outputSchema";

/** An agent's settings, with the live things that JSON cannot hold. */
export interface MemberOptions<Context = AnyContext> extends Omit<AgentSettings, Live> {
  /** In a list, each stands in for those before it. Default: the supervisor's, or the config's. */
  model?: Model | Model[];
  /** A function is asked each time that the user speaks. In text, `{{context.key}}` is filled in. */
  system?: string | ((ctx: NodeContext<Context>) => string | Promise<string>);
  /** The app's own tools, beside the hub's. */
  tools?: Record<string, AnyTool<Context>> | (AnyTool<Context> & { name: string })[];
  /**
   * Default: `"destructive"`. A function takes that word's place, and says whether a call waits for a person. If it
   * throws, the call waits. Neither lifts what the config demands.
   */
  approval?: Approval | ((call: PendingCall, ctx: ToolContext<Context>) => boolean | Promise<boolean>);
  /** The model calls its tools from scripts. `true` stands for the `code` that the hub was given. */
  code?: CodeMode | boolean;
  /** It holds for the agent's sub-agents and handoffs too. */
  middleware?: Middleware<Context>[];
  /** Sub-agents to hand work to. With these and no `route`, the agent has none of the hub's tools itself. */
  agents?: Record<string, MemberOptions<Context>>;
  /** Agents that can take the conversation over, and keep it until they hand it back. */
  handoffs?: Record<string, MemberOptions<Context>>;
  largeResults?: LargeResults<{ trim?: Trim }> | boolean;
  /** The final answer is JSON of this shape, and is the run's `output`. */
  outputSchema?: Schema;
  /** Hears of each reply of a model, and is awaited. If it throws, there is a `warning`. */
  onUsage?: (report: UsageReport) => unknown;
}

/** What `createAgent` takes. See `docs/agents.md`. */
export interface AgentOptions<Output = unknown, Context = AnyContext> extends MemberOptions<Context> {
  hub: Hub;
  /** Default: the hub's store, or else memory. */
  store?: Store;
  /** Marks its threads, so that no other graph opens them. Default: `"agent"`. */
  name?: string;
  outputSchema?: SchemaOf<Output> | Schema;
}
