// The least that the official client and server make of a proxy: one connection, with no rules and no checks of its own.

import { createServer } from "node:http";
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { toNodeHandler } from "@modelcontextprotocol/node";
import { createMcpHandler, Server } from "@modelcontextprotocol/server";

const client = new Client({ name: "proxy", version: "1" }, { versionNegotiation: { mode: "auto" } });
await client.connect(new StreamableHTTPClientTransport(new URL(process.argv[2])));
const { tools } = await client.listTools();

function make() {
  const server = new Server({ name: "proxy", version: "1" }, { capabilities: { tools: {} } });
  server.setRequestHandler("tools/list", () => ({ tools }));
  server.setRequestHandler("tools/call", ({ params }) =>
    client.callTool({ name: params.name, arguments: params.arguments }),
  );
  return server;
}

const listener = createServer(toNodeHandler(createMcpHandler(make))).listen(0, "127.0.0.1", () => {
  console.log(`listening at http://127.0.0.1:${listener.address().port}/mcp`);
});
