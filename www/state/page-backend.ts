import {
  type Config,
  connect,
  createAgent,
  createGraph,
  END,
  type HubEvent,
  indexedDbStore,
  START,
  StateGraph,
  type WaypostError,
} from "waypost";
import { AGENT, isUnsetVariable } from "../../js/common/config.ts";
import { fromJson } from "../lib/json.ts";
import type { Backend, Runner } from "./backend.ts";
import { withValue } from "./config-text.ts";
import { ask } from "./questions.ts";
import { type SecretValues, withSecrets } from "./secrets.ts";
import { token } from "./settings.ts";

/** How long a thread stays held after a reload has cut its run off. */
const LEASE_MS = 5000;

const store = indexedDbStore("waypost-console");

/** It is a download of its own, which only a config that may ask for it waits for. */
const sandboxFor = async (text: string) =>
  text.includes('"code"') ? (await import("waypost/code")).codeMode() : undefined;

export async function openInPage(
  written: string,
  secrets: SecretValues,
  onEvent: (event: HubEvent) => void,
): Promise<Backend> {
  const { config: text, env } = withSecrets(written, secrets);
  const config = fromJson(text) as Config;
  const isOwnRelay = URL.parse(config?.relay ?? "")?.origin === location.origin;
  const hub = await connect(config?.wireLog === undefined ? withValue(text, ["wireLog"], true) : text, {
    env,
    store,
    // A stored list of tools could be out of date, and the console is used to see what a server lists now.
    storeCatalogs: false,
    code: await sandboxFor(text),
    onEvent,
    onElicit: ask,
    redirectUrl: new URL("oauth/callback", location.href),
    relayToken: isOwnRelay ? () => token.value : undefined,
  }).catch((error: WaypostError) => {
    // The package's own hint is for programs.
    throw isUnsetVariable(error)
      ? Object.assign(error, { hint: "Give its value in the box below the config." })
      : error;
  });
  const declared = Object.keys(config.graphs ?? {});
  const graphs = [...new Set([...(config.model || config.agent?.model ? [AGENT] : []), ...declared])];
  const graph = (name: string) =>
    name === AGENT && !declared.includes(name)
      ? createAgent({ hub, leaseMs: LEASE_MS, ...config.agent })
      : createGraph({ hub, name });
  return {
    hub,
    graphs,
    graph: (name) => graph(name) as Runner,
    wake(signal) {
      // A graph's mistake, like a run's failure, is shown in its threads.
      for (const name of graphs) (async () => graph(name).wake({ signal, onRun() {} }))().catch(() => {});
    },
    // Any graph can list and delete a store's threads, even those whose own graph has left the config.
    threads: new StateGraph({}).addEdge(START, END).compile({ store }),
  };
}
