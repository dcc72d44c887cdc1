// Which graph a command means, and what that takes as input.

import {
  type AgentSettings,
  createAgent,
  createGraph,
  type Graph,
  type Hub,
  type ModelConfig,
  WaypostError,
} from "waypost";
import { AGENT } from "../../common/config.ts";
import { mistake } from "../failure.ts";
import { isArgumentsObject, readArguments } from "../input/arguments.ts";
import { readText } from "../input/document.ts";
import type { Source } from "../input/source.ts";
import { threadsOf } from "../storage.ts";

/** What an agent, or a flow over messages, adds to a run. */
export interface Summary {
  text?: string;
  output?: unknown;
  finishReason?: string;
  usage?: { inputTokens: number; outputTokens: number };
}

export type State = Record<string, unknown>;

export interface Runnable {
  name: string;
  graph: Graph<State, unknown, unknown, Summary>;
  /** The keys of a flow's state. An agent has none. */
  keys?: string[];
  takesText: boolean;
  /** For each run that begins with input. */
  context?: Record<string, unknown>;
  ifBusy?: "queue" | "replace";
}

/** In the files of Codex and opencode, `model` is a name that means nothing here. */
export const graphNames = ({ config }: Source) => [
  ...new Set([
    ...((config.model && typeof config.model !== "string") || config.agent ? [AGENT] : []),
    ...Object.keys(config.graphs ?? {}),
  ]),
];

/** The same source with the model of `--model`, which the agent or the named graph then uses in place of its own. */
export function withModel(source: Source, option: string, graph: string | undefined): Source {
  const [, provider, name] = option.match(/^([^:]+):(.+)$/s) ?? [];
  if (!provider) throw mistake("--model needs a provider and a name", "Write it as ollama:qwen3.");
  const config = structuredClone(source.config);
  const declared = graph === undefined ? undefined : config.graphs?.[graph];
  const agent = declared && "agent" in declared ? declared.agent : config.agent;
  // Where the config has the same provider, its address and key still hold.
  const same = [agent?.model, config.model].flat().find((model) => model?.provider === provider);
  const { baseUrl, apiKey, headers, accountId } = same ?? {};
  config.model = { provider, model: name, baseUrl, apiKey, headers, accountId } as ModelConfig;
  if (agent) agent.model = undefined;
  return { ...source, config };
}

export function chooseGraph(source: Source, wanted: string | undefined): string {
  const names = graphNames(source);
  const name = wanted ?? (names.includes(AGENT) ? AGENT : names.length === 1 ? names[0] : undefined);
  if (name !== undefined && names.includes(name)) return name;
  if (names.length === 0) {
    const example = '"model": { "provider": "ollama", "model": "qwen3" }';
    throw new WaypostError({
      code: "unknown_graph",
      message: "the config has no model and no graphs",
      hint: `Add one, such as\n${example}`,
    });
  }
  const message = wanted ? `there is no graph "${wanted}"` : "the config has several graphs";
  throw new WaypostError({ code: "unknown_graph", message, hint: `Give --graph one of: ${names.join(", ")}` });
}

export function openGraph(hub: Hub, { config, file }: Source, name: string, store = threadsOf(file)): Runnable {
  const declared = config.graphs?.[name];
  const graph = declared
    ? createGraph({ hub, name, store })
    : createAgent({ ...(config.agent as AgentSettings), hub, store });
  const state = declared && "nodes" in declared ? (declared.state ?? {}) : undefined;
  const takesText = !state || state.messages === "messages";
  return { name, graph: graph as Runnable["graph"], keys: state && Object.keys(state), takesText };
}

/** A message for a graph that takes text, and otherwise values for keys of the state. */
export async function readInput({ name, keys, takesText }: Runnable, words: string[]): Promise<unknown> {
  const isStdin = words.length === 1 && words[0] === "-";
  const givesKeys = (word: string) => isArgumentsObject(word) || keys?.some((key) => word.startsWith(`${key}=`));
  if (keys && words.every(givesKeys) && !(takesText && isStdin)) return readArguments(words);
  if (!takesText) {
    const hint = `Write key=value, or a JSON object. Its keys are: ${keys?.join(", ") || "none"}`;
    throw mistake(`the graph "${name}" takes values for its state, and no message`, hint);
  }
  const text = isStdin ? await readText("-", "invalid_input") : words.join(" ");
  if (!text.trim()) throw mistake("the message is empty", "Say what the agent should do.");
  return text;
}
