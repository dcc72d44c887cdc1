// Three servers of the official SDK on loopback, for the rows that need a network.

import { once } from "node:events";
import { createServer } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import { toNodeHandler } from "@modelcontextprotocol/node";
import { createMcpHandler, McpServer } from "@modelcontextprotocol/server";
import { z } from "zod";

const TOOLS = { docs: "search", code: "search", weather: "forecast" };

function handlerOf(name, tool) {
  function make() {
    const server = new McpServer({ name, version: "1" });
    const about = { description: `${tool} on ${name}`, inputSchema: z.object({ query: z.string() }) };
    server.registerTool(tool, about, ({ query }) => ({ content: [{ type: "text", text: `${name}:${query}` }] }));
    return server;
  }
  return toNodeHandler(createMcpHandler(make, { legacy: "reject" }));
}

/** With `delayMs`, requests that were sent side by side overlap, and so `serial` can tell them from a series. */
export async function startServers(delayMs = 0) {
  const [urls, listeners] = [{}, []];
  let [deepest, answered] = [0, 0];
  for (const [name, tool] of Object.entries(TOOLS)) {
    const handle = handlerOf(name, tool);
    const listener = createServer(async (request, response) => {
      const depth = answered + 1;
      deepest = Math.max(deepest, depth);
      if (delayMs) await sleep(delayMs);
      answered = Math.max(answered, depth);
      handle(request, response);
    });
    listeners.push(listener);
    await once(listener.listen(0, "127.0.0.1"), "listening");
    urls[name] = `http://127.0.0.1:${listener.address().port}/mcp`;
  }
  return {
    urls,
    /** The longest chain of requests that `work` made, each begun after the one before was answered. */
    async serial(work) {
      [deepest, answered] = [0, 0];
      await work();
      return deepest;
    },
    close() {
      for (const listener of listeners) listener.close().closeAllConnections();
    },
  };
}
