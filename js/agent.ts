import type { AgentSettings, ModelConfig } from "./config.ts";
import { CoreGraph } from "./core.ts";
import { WaypostError } from "./error.ts";
import { Graph } from "./graph/graph.ts";
import type { Outline } from "./graph/outline.ts";
import type { Run } from "./graph/run.ts";
import type { Message, Usage } from "./graph/state.ts";
import { Hub } from "./hub.ts";
import { parse, stringify } from "./json.ts";
import type { Store } from "./stores/store.ts";

export interface AgentOptions extends AgentSettings {
  hub: Hub;
  /** Default: the config's `model`. */
  model?: ModelConfig;
  /** Default: the hub's store, or else memory. */
  store?: Store;
  /** Marks its threads, so that no other graph opens them. Default: `"agent"`. */
  name?: string;
}

interface AgentSummary {
  /** The last thing that the model said. */
  text: string;
  /** Tokens spent since the user last spoke. */
  usage: Usage;
}

interface Conversation {
  messages: Message[];
}

export type AgentRun = Run<Conversation> & AgentSummary;
export type Agent = Graph<Conversation, string | Message | Message[] | Conversation, Conversation, AgentSummary>;

/**
 * A graph that lets a model use the hub's tools: the model, its tool calls side by side, the model again.
 *
 * @example
 * const agent = createAgent({ hub, model: { provider: "openai-compatible", baseUrl, model: "qwen3" } });
 * const { text } = await agent.invoke("How many orders came in today?");
 */
export function createAgent({ hub, store, ...settings }: AgentOptions): Agent {
  const json = stringify(settings);
  return nativeGraph(hub, store, () => CoreGraph.agent(hub.core, hub.user, json));
}

/** The graph that the config's `graphs` declares under `name`. */
export function createGraph({
  hub,
  name,
  store,
}: {
  hub: Hub;
  name: string;
  store?: Store;
}): Graph<Record<string, unknown>> {
  return nativeGraph(hub, store, () => CoreGraph.declared(hub.core, hub.user, String(name)));
}

function nativeGraph<State, Input, Update, Summary>(hub: Hub, store: Store | undefined, build: () => CoreGraph) {
  if (!(hub instanceof Hub)) {
    const hint = "Pass the result of `await connect(config)`.";
    throw new WaypostError({ code: "invalid_config", message: "the option `hub` is not a hub", hint });
  }
  // With a hub the wasm is loaded, so mistakes can be reported now and not at the first run.
  const core = build();
  const outline = parse<Outline>(core.outline());
  core.free();
  return new Graph<State, Input, Update, Summary>(build, outline, store, hub);
}
