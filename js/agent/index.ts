import { type CoreGraph, currentCore } from "../core.ts";
import { WaypostError } from "../error.ts";
import { Graph } from "../graph/graph.ts";
import type { Outline } from "../graph/outline.ts";
import { Hub } from "../hub.ts";
import { parse } from "../json.ts";
import type { Store } from "../stores/store.ts";
import type { AgentOptions } from "./options.ts";
import type { AgentInput, AgentSummary, Conversation } from "./run.ts";
import { supply } from "./supply.ts";

/** A graph over a conversation. Made by {@link createAgent}. */
export type Agent<Output = unknown> = Graph<Conversation, AgentInput, Conversation, AgentSummary<Output>>;

/**
 * A graph that lets a model use the hub's tools: the model, its tool calls side by side, the model again.
 *
 * @example
 * const agent = createAgent({ hub, model: { provider: "openai-compatible", baseUrl, model: "qwen3" } });
 * const { text } = await agent.invoke("How many orders came in today?");
 */
export function createAgent<Output = unknown>({ hub, store, ...options }: AgentOptions): Agent<Output> {
  const { json, functions, runtimes } = supply(options, hub?.shared?.runtime);
  return nativeGraph(hub, store, () =>
    currentCore().classes.CoreGraph.agent(hub.core, hub.user, json, functions, runtimes),
  );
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
  return nativeGraph(hub, store, () => currentCore().classes.CoreGraph.declared(hub.core, hub.user, String(name)));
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
