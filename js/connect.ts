import { optionsReader } from "./check/options.ts";
import { checkPlain } from "./check/plain.ts";
import type { Config, ServerConfig } from "./config.ts";
import { currentCore, loadCore } from "./core.ts";
import type { WaypostError } from "./error.ts";
import { Hub } from "./hub.ts";
import { stringify } from "./json.ts";
import { CONNECT_OPTIONS, type ConnectOptions, liveOptions } from "./live.ts";
import { finishRedirectLogin } from "./login.ts";
import { checkRandomness } from "./platform/randomness.ts";
import { Spans } from "./platform/spans.ts";

export type { ConnectOptions, HookedCall } from "./live.ts";

const readOptions = optionsReader<ConnectOptions>(CONNECT_OPTIONS, [
  { names: ["timeouts", "limits", "concurrency"], hint: "Set it in the config, which is the first argument." },
]);

/**
 * Connects to all servers side by side. `config` may be the text of a file.
 * Rejects only for a bad config, or a `required` server that is down.
 *
 * @example
 * const hub = await connect({ mcpServers: { docs: { url: "https://docs.example.com/mcp" } } });
 * await hub.call("docs__search", { query: "refunds" });
 */
export async function connect(
  config: Config | Record<string, ServerConfig> | string,
  options: ConnectOptions = {},
): Promise<Hub> {
  options = readOptions(options);
  checkPlain(config, "");
  const runtime = await loadCore();
  const spans = options.tracer ? new Spans(options.tracer) : undefined;
  const text = typeof config === "string" ? config : stringify(config);
  const env = options.env ?? runtime.env;
  const [instance, live] = [currentCore(), liveOptions(options, env)];
  const core = new instance.classes.CoreHub({ ...runtime, fetch: options.fetch, env, spans }, text, live);
  const hub = new Hub({ entry: ENTRY_NAME, core, instance, runtime, store: options.store, spans });
  try {
    // With no server, connecting does nothing, and can be done even before a Worker's first request.
    if (Object.keys(hub.status()).length > 0) checkRandomness();
    if (runtime.pageOrigin && options.redirectUrl) {
      const warn = ({ server, message }: WaypostError) => live.event?.(stringify({ type: "warning", server, message }));
      await finishRedirectLogin(hub).catch(warn);
    }
    await core.perform(undefined, "connect", "{}");
  } catch (error) {
    await hub.close();
    throw error;
  }
  return hub;
}
