import { once } from "node:events";
import { createServer } from "node:http";
import { toNodeHandler } from "@modelcontextprotocol/node";

const LOOPBACK = /^(http:\/\/)?(127\.0\.0\.1|localhost)(:\d+)?$/;

/** Serves `fetch` on loopback, to programs and to pages that are themselves served from loopback. */
export const listen = (fetch) => listenWith(toNodeHandler({ fetch: async (request) => opened(await fetch(request)) }));

/** Node holds a response's headers back until its first bytes, and a client waits for them. So a stream gets a comment. */
function opened(response) {
  if (!response.headers.get("content-type")?.startsWith("text/event-stream")) return response;
  const comment = new TransformStream({ start: (stream) => stream.enqueue(Buffer.from(": open\n\n")) });
  return new Response(response.body.pipeThrough(comment), response);
}

/** The same, for a handler of Node's own kind. */
export async function listenWith(handle) {
  const server = createServer((request, response) => {
    const { host, origin } = request.headers;
    if (!LOOPBACK.test(host) || (origin && !LOOPBACK.test(origin))) return response.writeHead(403).end();
    if (origin) {
      response.setHeader("access-control-allow-origin", origin);
      response.setHeader("access-control-expose-headers", "mcp-session-id, www-authenticate");
    }
    if (request.method !== "OPTIONS") return handle(request, response);
    response.setHeader("access-control-allow-methods", "GET, POST, DELETE");
    response.setHeader("access-control-allow-headers", request.headers["access-control-request-headers"] ?? "");
    response.writeHead(204).end();
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const origin = `http://127.0.0.1:${server.address().port}`;
  return { origin, url: `${origin}/mcp`, close: () => server.close().closeAllConnections() };
}
