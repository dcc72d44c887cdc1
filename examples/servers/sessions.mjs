import { WebStandardStreamableHTTPServerTransport } from "@modelcontextprotocol/server";

/** A `fetch` that gives each client a session of its own with a server from `create`, as MCP did before 2026. */
export function withSessions(create, sessions = new Map()) {
  return async (request) => {
    const id = request.headers.get("mcp-session-id");
    if (id) return sessions.get(id)?.handleRequest(request) ?? new Response("Session not found", { status: 404 });
    const transport = new WebStandardStreamableHTTPServerTransport({
      sessionIdGenerator: () => crypto.randomUUID(),
      onsessioninitialized: (id) => sessions.set(id, transport),
      onsessionclosed: (id) => sessions.delete(id),
    });
    await create().connect(transport);
    return transport.handleRequest(request);
  };
}
