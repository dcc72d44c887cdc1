import type { AgentSettings, LargeResults, ModelConfig, ModelLimits } from "../config.ts";
import type { Message, Usage } from "../graph/state.ts";
import type { Hub } from "../hub.ts";
import type { Tool } from "../mcp.ts";
import type { Approval } from "../names.ts";
import type { AiBinding } from "../platform/bindings.ts";
import type { Store } from "../stores/store.ts";

/** A JSON Schema, or a library's schema that can give one by the Standard Schema interface, as Zod's can. */
export type Schema = Record<string, unknown> | { "~standard": object };

/** A function of the app's that the model may call, beside the hub's tools. */
export interface LocalTool<Arguments = never> {
  description?: string;
  inputSchema?: Schema;
  /** Unlike a server's tool, one with no annotations is a write but is not destructive. */
  annotations?: Tool["annotations"];
  approval?: Approval;
  /** Whether it may run again after a crash. Default: by its annotations. */
  repeatable?: boolean;
  /** Gives text, an MCP result, or any other JSON. What it throws goes to the model. */
  run(args: Arguments, about: { thread: string; toolCallId: string; user?: string; signal: AbortSignal }): unknown;
}

/** What a model function is asked. */
export interface ModelRequest {
  system?: string;
  messages: Message[];
  tools: { name: string; description?: string; inputSchema: Record<string, unknown> }[];
  outputSchema?: Record<string, unknown>;
  signal: AbortSignal;
}

/** A whole reply, or the next piece of one. Throw a `context_exceeded` error to have the history summarised. */
export type ModelReply =
  | string
  | {
      content?: string;
      reasoning?: string;
      toolCalls?: { id?: string; name: string; arguments?: Record<string, unknown> | string }[];
      usage?: Usage;
    };

/** A model of the app's own, such as one in the page or behind another SDK. */
export type ModelFunction = (
  request: ModelRequest,
) => ModelReply | AsyncIterable<ModelReply> | Promise<ModelReply | AsyncIterable<ModelReply>>;

/** A provider's settings, or a function, perhaps with limits. */
export type Model =
  | (Omit<ModelConfig, "binding"> & { binding?: string | AiBinding })
  | ModelFunction
  | (ModelLimits & { provider: ModelFunction });

/** Makes the preview of a large result, in place of its first bytes. */
export type Trim = (text: string, call: { tool: string; arguments: Record<string, unknown> }) => unknown;

/** An agent's settings, with the live things that JSON cannot hold. */
export interface MemberOptions extends Omit<AgentSettings, "model" | "agents" | "largeResults" | "outputSchema"> {
  /** In a list, each stands in for those before it. Default: the supervisor's, or the config's. */
  model?: Model | Model[];
  /** The app's own tools, beside the hub's. */
  tools?: Record<string, LocalTool> | (LocalTool & { name: string })[];
  /** Sub-agents to hand work to. With these and no `route`, the agent has none of the hub's tools itself. */
  agents?: Record<string, MemberOptions>;
  largeResults?: LargeResults<{ trim?: Trim }> | boolean;
  /** The final answer is JSON of this shape, and is the run's `output`. */
  outputSchema?: Schema;
}

/** What `createAgent` takes. See `docs/agents.md`. */
export interface AgentOptions extends MemberOptions {
  hub: Hub;
  /** Default: the hub's store, or else memory. */
  store?: Store;
  /** Marks its threads, so that no other graph opens them. Default: `"agent"`. */
  name?: string;
}
