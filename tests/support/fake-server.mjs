// An MCP server written by hand, so that a test can make it misbehave in ways that no SDK would.

import { allowPages, bodyOf, serve } from "./common.mjs";

export const text = (text) => ({ content: [{ type: "text", text }] });
export const frame = (message) => `data: ${JSON.stringify({ jsonrpc: "2.0", ...message })}\n\n`;
export const TOOLS = [
  { name: "read", inputSchema: { type: "object" }, annotations: { readOnlyHint: true } },
  { name: "write", inputSchema: { type: "object" } },
];

class Exchange {
  constructor(request, response, body) {
    const message = body.startsWith("{") ? JSON.parse(body) : {};
    Object.assign(this, { request, response, body, message, headers: request.headers }, message);
    this.tool = this.method === "tools/call" ? this.params.name : undefined;
  }

  http(status, body = "", headers = {}) {
    const json = typeof body !== "string";
    this.response.writeHead(status, json ? { "content-type": "application/json", ...headers } : headers);
    return this.response.end(json ? JSON.stringify(body) : body);
  }

  result(result, headers) {
    return this.http(200, { jsonrpc: "2.0", id: this.id, result }, headers);
  }

  error(code, message, { status = 200, data } = {}) {
    return this.http(status, { jsonrpc: "2.0", id: this.id ?? null, error: { code, message, data } });
  }

  stream() {
    this.response.writeHead(200, { "content-type": "text/event-stream" }).flushHeaders();
    return this.response;
  }
}

/** `on` sees each exchange first, and returns something truthy if it has dealt with it. */
export async function fakeServer(
  t,
  { version = "2026-07-28", tools = TOOLS, capabilities = { tools: {} }, on, cors = allowPages } = {},
) {
  const server = { version, tools, seen: [], sessions: new Set(), ran: [] };
  server.count = (method) => server.seen.filter((exchange) => exchange.method === method).length;

  function standard(x) {
    const modern = server.version === "2026-07-28";
    if (x.request.method === "DELETE") return x.http(server.sessions.delete(x.headers["mcp-session-id"]) ? 200 : 404);
    if (x.request.method !== "POST") return x.http(405);
    if (modern && !x.headers["mcp-method"]) {
      return x.error(-32022, "Unsupported protocol version", { status: 400, data: { supported: [server.version] } });
    }
    if (modern && x.method === "server/discover")
      return x.result({ supportedVersions: [server.version], capabilities });
    if (x.method === "initialize") {
      const session = crypto.randomUUID();
      server.sessions.add(session);
      return x.result({ protocolVersion: server.version, capabilities }, { "mcp-session-id": session });
    }
    if (!modern && !server.sessions.has(x.headers["mcp-session-id"]))
      return x.http(x.headers["mcp-session-id"] ? 404 : 400);
    if (x.id === undefined || !x.method) return x.http(202);
    if (x.method === "tools/list") return x.result({ tools: server.tools });
    if (!x.tool) return x.error(-32601, "Method not found");
    server.ran.push(x.tool);
    x.result(text(`${x.tool} ${JSON.stringify(x.params.arguments)}`));
  }

  server.origin = await serve(t, async (request, response) => {
    if (await cors(request, response)) return;
    const exchange = new Exchange(request, response, await bodyOf(request).catch(() => ""));
    server.seen.push(exchange);
    if (!(await on?.(exchange, server))) standard(exchange);
  });
  return Object.assign(server, { url: `${server.origin}/mcp` });
}

/** Runs `define` for a server of each era. */
export function inBothEras(define) {
  for (const version of ["2026-07-28", "2025-11-25"]) define(version);
}
