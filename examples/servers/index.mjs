import { join } from "node:path";
import { startContacts } from "./contacts.mjs";
import { startNotes } from "./notes.mjs";
import { startOrders } from "./orders.mjs";

/** Needs no model: counts the orders, and writes the number to a note. */
const countOrders = {
  state: { orders: "replace", note: "replace" },
  nodes: {
    count: { tool: "orders__count", output: "orders" },
    write: {
      tool: "notes__append",
      arguments: { name: "orders", text: "There are {{orders.structuredContent.count}} orders." },
      output: "note",
    },
  },
  edges: [
    ["START", "count"],
    ["count", "write"],
  ],
};

/** Starts the example servers with their data in `folder`, and gives a Waypost config for them. */
export async function startExamples(folder) {
  const notes = await startNotes(join(folder, "notes"));
  const orders = await startOrders(join(folder, "orders.db"));
  const contacts = await startContacts();
  return {
    config: {
      mcpServers: { orders: { url: orders.url }, notes: { url: notes.url }, contacts: { url: contacts.url } },
      graphs: { "count-orders": countOrders },
    },
    close() {
      orders.close();
      notes.close();
      contacts.close();
    },
  };
}
