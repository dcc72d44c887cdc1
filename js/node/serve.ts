import { once } from "node:events";
import type { AddressInfo } from "node:net";
import type { ServerRequest } from "srvx";
import { text, withMethods } from "../check/kinds.ts";
import { reading, wrongType } from "../check/mistake.ts";
import { optionsReader } from "../check/options.ts";
import { messageOf, report, WaypostError } from "../error.ts";

interface ServeOptions {
  /** Default: one that is free. */
  port?: number;
  /** The address to listen on. Default: `"127.0.0.1"`, which only this machine reaches. */
  hostname?: string;
}

interface Served {
  /** With no slash at its end. */
  url: string;
  /** Ends the connections that are open, streams too. */
  close(): Promise<void>;
}

/** @internal */
export type ResponseClass = new (body: string | ReadableStream | null, init: ResponseInit) => Response;

/**
 * A `fetch` of the package's that can do with the adapter's stand-ins for a request and a response. They are cheaper.
 * @internal
 */
export interface TakesStandIns {
  "~withStandIns"?(request: Request, responseClass: ResponseClass): Promise<Response>;
}

const handlerKind = withMethods("a handler", ["fetch"], "Pass an object with fetch(request), such as { fetch }.");

const readServeOptions = optionsReader<ServeOptions>(
  {
    port(value, path) {
      const isPort = Number.isInteger(value) && (value as number) >= 0 && (value as number) <= 65_535;
      if (!isPort) throw wrongType(path, "a whole number from 0 to 65535", value);
    },
    hostname(value, path) {
      text(value, path);
      // Node would take this for every address.
      if (value === "") throw wrongType(path, "an address", value);
    },
  },
  [{ names: ["host", "address"], hint: "Pass { hostname }." }],
);

/**
 * Serves a handler over HTTP. What it throws is logged, and the caller gets a bare 500.
 *
 * @example
 * const { url, close } = await serve({ fetch: async () => new Response("Hello") }, { port: 3000 });
 */
export async function serve(
  handler: { fetch(request: Request): Response | Promise<Response> },
  options: ServeOptions = {},
): Promise<Served> {
  reading("the handler", () => handlerKind(handler, "the handler"));
  const { port = 0, hostname = "127.0.0.1" } = readServeOptions(options);
  // Loaded here, since loading them adds to `globalThis`, which importing this entry for a store must not.
  const [{ createServer }, { toNodeHandler, FastResponse }] = await Promise.all([
    import("node:http"),
    import("srvx/node"),
  ]);
  const server = createServer(
    toNodeHandler(async (request: ServerRequest) => {
      try {
        const { "~withStandIns": withStandIns } = handler.fetch as TakesStandIns;
        if (withStandIns) return await withStandIns(request, FastResponse);
        // The adapter's own request is a stand-in, which `new Request` and `fetch` refuse.
        return await handler.fetch(request._request ?? request);
      } catch (thrown) {
        if (!request.signal.aborted) report(thrown);
        return new Response("Internal Server Error", { status: 500 });
      }
    }),
  );
  try {
    await once(server.listen(port, hostname), "listening");
  } catch (cause) {
    const message = `cannot listen on ${hostname}, port ${port}: ${messageOf(cause)}`;
    throw new WaypostError({ code: "invalid_input", message, hint: "Choose another port or hostname.", cause });
  }
  const close = () =>
    new Promise<void>((resolve) => {
      server.close(() => resolve());
      server.closeAllConnections();
    });
  const host = hostname.includes(":") ? `[${hostname}]` : hostname;
  return { url: `http://${host}:${(server.address() as AddressInfo).port}`, close };
}
