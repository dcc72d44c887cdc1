// An address book that needs a login.

import { createMcpHandler, McpServer } from "@modelcontextprotocol/server";
import { z } from "zod";
import { listen } from "./listen.mjs";
import { startProvider } from "./provider.mjs";

const METADATA = "/.well-known/oauth-protected-resource/mcp";
const CONTACTS = ["Sales <sales@example.com>", "Support <support@example.com>", "Warehouse <warehouse@example.com>"];

function create() {
  const server = new McpServer({ name: "contacts", version: "1.0.0" });
  server.registerTool(
    "search",
    {
      description: "Find the contacts that contain the query.",
      inputSchema: z.object({ query: z.string() }),
      annotations: { readOnlyHint: true },
    },
    ({ query }) => {
      const found = CONTACTS.filter((contact) => contact.toLowerCase().includes(query.toLowerCase()));
      return { content: found.map((text) => ({ type: "text", text })) };
    },
  );
  return server;
}

export async function startContacts() {
  const { provider, origin: issuer, close } = await startProvider("contacts");
  const mcp = createMcpHandler(create);
  const server = await listen(async (request) => {
    if (new URL(request.url).pathname === METADATA) {
      return Response.json({ resource: server.url, authorization_servers: [issuer], scopes_supported: ["contacts"] });
    }
    const token = await provider.AccessToken.find(request.headers.get("authorization")?.replace("Bearer ", ""));
    if (token?.aud === server.url) return mcp.fetch(request);
    const challenge = `Bearer resource_metadata="${server.origin}${METADATA}"`;
    return new Response(null, { status: 401, headers: { "www-authenticate": challenge } });
  });
  return {
    url: server.url,
    provider,
    close() {
      server.close();
      close();
    },
  };
}
