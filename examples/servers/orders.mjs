// An orders database in SQLite. It speaks MCP 2026-07-28 only.

import { DatabaseSync } from "node:sqlite";
import { createMcpHandler, McpServer, ResourceTemplate } from "@modelcontextprotocol/server";
import { z } from "zod";
import { listen } from "./listen.mjs";

const SAMPLE = `
  CREATE TABLE IF NOT EXISTS orders (id INTEGER PRIMARY KEY, item TEXT, quantity INTEGER, status TEXT);
  INSERT OR IGNORE INTO orders VALUES
    (1, 'Brass compass', 1, 'shipped'), (2, 'Trail map', 3, 'shipped'), (3, 'Storm lantern', 2, 'open'),
    (4, 'Wool blanket', 1, 'open'), (5, 'Map case', 1, 'shipped'), (6, 'Water flask', 4, 'open'),
    (7, 'Walking stick', 2, 'shipped')`;

const structured = (value) => ({ content: [{ type: "text", text: JSON.stringify(value) }], structuredContent: value });

function create(database) {
  const server = new McpServer({ name: "orders", version: "1.0.0" });
  server.registerTool(
    "count",
    {
      description: "Count the orders, or those with one status.",
      inputSchema: z.object({ status: z.enum(["open", "shipped"]).optional() }),
      outputSchema: z.object({ count: z.number() }),
      annotations: { readOnlyHint: true },
    },
    ({ status = null }) =>
      structured({
        ...database.prepare("SELECT count(*) AS count FROM orders WHERE status = coalesce(?, status)").get(status),
      }),
  );
  server.registerTool(
    "search",
    {
      description: "Find the orders whose item contains the query.",
      inputSchema: z.object({ query: z.string() }),
      annotations: { readOnlyHint: true },
    },
    ({ query }) =>
      structured({ orders: database.prepare("SELECT * FROM orders WHERE instr(lower(item), lower(?))").all(query) }),
  );
  server.registerResource(
    "schema",
    "orders://schema",
    { description: "The table that holds the orders.", mimeType: "text/plain" },
    ({ href }) => ({ contents: [{ uri: href, text: database.prepare("SELECT sql FROM sqlite_schema").get().sql }] }),
  );
  server.registerResource(
    "order",
    new ResourceTemplate("orders://order/{id}", { list: undefined }),
    { description: "One order, by its number.", mimeType: "application/json" },
    ({ href }, { id }) => {
      const order = database.prepare("SELECT * FROM orders WHERE id = ?").get(id);
      if (!order) throw new Error(`There is no order ${id}.`);
      return { contents: [{ uri: href, text: JSON.stringify(order) }] };
    },
  );
  server.registerPrompt(
    "report",
    {
      description: "Ask for a report on the orders of one item.",
      argsSchema: z.object({ item: z.string().describe("A word of the item's name, such as map.") }),
    },
    ({ item }) => ({
      messages: [{ role: "user", content: { type: "text", text: `Find the orders for "${item}", and sum them up.` } }],
    }),
  );
  return server;
}

export async function startOrders(path) {
  const database = new DatabaseSync(path);
  database.exec(SAMPLE);
  return listen(createMcpHandler(() => create(database), { legacy: "reject" }).fetch);
}
