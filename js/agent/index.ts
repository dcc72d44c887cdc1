import * as kinds from "../check/kinds.ts";
import { reading } from "../check/mistake.ts";
import { optionsReader } from "../check/options.ts";
import { checkOwnMembers } from "../check/plain.ts";
import { type CoreGraph, currentCore } from "../core.ts";
import type { AnyContext } from "../graph/context.ts";
import { type Build, Graph, viewFor } from "../graph/graph.ts";
import type { Outline } from "../graph/outline.ts";
import { type Hub, hubKind } from "../hub.ts";
import { parse } from "../json.ts";
import type { Store } from "../stores/store.ts";
import type { AgentOptions } from "./options.ts";
import type { AgentInput, AgentSummary, Conversation } from "./run.ts";
import { AgentSupply } from "./supply.ts";

/** A graph over a conversation. Made by {@link createAgent}. */
export type Agent<Output = unknown, Context = AnyContext> = Graph<
  Conversation,
  AgentInput,
  Conversation,
  AgentSummary<Output>,
  Context
>;

/**
 * A graph that lets a model use the hub's tools: the model, its tool calls side by side, the model again.
 *
 * @example
 * const agent = createAgent({ hub, model: { provider: "openai-compatible", baseUrl, model: "qwen3" } });
 * const { text } = await agent.invoke("How many orders came in today?");
 */
export function createAgent<Output = unknown, Context = AnyContext>(
  options: AgentOptions<Output, Context>,
): Agent<Output, Context> {
  const { hub, store, settings, supply } = reading("the options", () => readAgentOptions(options));
  return nativeGraph(hub, store, (own) => {
    const supplied = own === hub ? supply : new AgentSupply(settings, own);
    return currentCore().classes.CoreGraph.agent(own.core, own.view, supplied.settings, supplied);
  });
}

function readAgentOptions<Context>(options: AgentOptions<unknown, Context>) {
  kinds.record(options, "the options");
  const { hub, store, ...settings } = options;
  hubKind(hub, "hub");
  checkOwnMembers(options, "", ["hub", "store"]);
  if (store != null) kinds.store(store, "store");
  kinds.id(settings.name, "name");
  return { hub, store, settings, supply: new AgentSupply(settings, hub) };
}

type GraphOptions = { hub: Hub; name: string; store?: Store };

const readGraphOptions = optionsReader<GraphOptions>({ hub: hubKind, name: kinds.text, store: kinds.store }, [
  { names: ["maxsteps", "route"], hint: "Set it in the graph's declaration in the config." },
]);

/** The graph that the config's `graphs` declares under `name`. */
export function createGraph(options: GraphOptions): Graph<Record<string, unknown>> {
  const { hub, name, store } = readGraphOptions(options);
  hubKind(hub, "hub");
  return nativeGraph(hub, store, (own) => currentCore().classes.CoreGraph.declared(own.core, own.view, String(name)));
}

function nativeGraph<State, Input, Update, Summary, Context>(
  hub: Hub,
  store: Store | undefined,
  buildOn: (hub: Hub) => CoreGraph,
) {
  const build: Build = (_, user) => buildOn(viewFor(hub, user));
  // With a hub the wasm is loaded, so mistakes can be reported now and not at the first run.
  const core = build();
  const outline = parse<Outline>(core.outline());
  core.free();
  return new Graph<State, Input, Update, Summary, Context>(build, outline, store, hub);
}
