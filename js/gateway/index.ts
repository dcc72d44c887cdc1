// The entry `waypost/gateway`. The protocol is the core's (`src/gateway`), and is reached through the hub's wasm.

import { createGraph } from "../index.ts";
import { stringify } from "../json.ts";
import type { ResponseClass, TakesStandIns } from "../node/serve.ts";
import { checkRandomness } from "../platform/randomness.ts";
import { abortedBefore, whenAborted } from "../signal.ts";
import { AppCaller } from "./caller.ts";
import { type GatewayOptions, readOptions } from "./options.ts";
import { type Reply, responseOf } from "./response.ts";

export type { GatewayAccess, GatewayAgent, GatewayOptions, GatewayUser } from "./options.ts";

/** The name of the tool, and of the core's graph that runs its scripts. */
const RUN_CODE = "run_code";

/** One caller on a channel of lines, as over stdio. */
export interface GatewayConnection {
  receive(line: string): void;
  /** Cancels its calls in flight. */
  close(): void;
}

/** Made by {@link createGateway}. Its functions are bound, so they can be passed on. */
export interface Gateway {
  /** Streamable HTTP, at whatever path it is given. Send it `/.well-known/oauth-protected-resource` too. */
  fetch(request: Request): Promise<Response>;
  /** Ends streams, sessions and the calls in flight. The hub stays open. */
  close(): Promise<void>;
  /** For `waypost serve --stdio`. */
  "~connect"(write: (line: string) => void): GatewayConnection;
}

/**
 * Offers a hub's tools, prompts and resources as one MCP server.
 *
 * @example
 * const gateway = createGateway({ hub });
 * await serve(gateway, { port: 3000 });
 */
export function createGateway(given: GatewayOptions): Gateway {
  const { options, settings } = readOptions(given);
  const { hub } = options;
  const core = new hub.shared.instance.classes.CoreGateway(hub.core, stringify(settings));
  if (given.code) options.agents.set(RUN_CODE, createGraph({ hub, name: RUN_CODE }));

  async function respond(request: Request, responseClass: ResponseClass): Promise<Response> {
    const { method, url, headers, signal } = request;
    if (signal.aborted) throw abortedBefore(signal);
    checkRandomness();
    const [caller, aborted] = [new AppCaller(options, request), whenAborted(signal)];
    const reply: Reply | undefined = await core.serve(method, url, JSON.stringify([...headers]), caller, aborted);
    if (!reply) throw signal.reason;
    return responseOf(reply, request, responseClass);
  }

  const forServe: TakesStandIns = { "~withStandIns": respond };
  return {
    fetch: Object.assign((request: Request) => respond(request, Response), forServe),
    close: async () => core.close(),
    "~connect"(write) {
      const connection = core.connect(hub.user, new AppCaller(options), write);
      return { receive: (line) => connection.receive(line), close: () => connection.free() };
    },
  };
}
