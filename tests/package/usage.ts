// Compiled against the built package's types by types.test.mjs, and never run.

import { type Append, Command, connect, createAgent, END, type Replace, Send, START, StateGraph } from "waypost";
import { sqliteStore } from "waypost/node";

const hub = await connect({ mcpServers: { db: { url: "http://127.0.0.1/mcp" } } }, { store: sqliteStore("a.db") });
const graph = new StateGraph({
  rows: "append" as Append<string>,
  total: "sum",
  answer: "replace" as Replace<boolean>,
  most: (most: number | undefined, write: number) => Math.max(most ?? 0, write),
})
  .addNode("fetch", (input: { table: string }) => ({ rows: [input.table], total: 1 }))
  .addNode("check", async (state, ctx) => ({ answer: await ctx.interrupt<boolean>(state.rows[0]?.toUpperCase()) }))
  .addNode("choose", () => new Command({ update: { most: 1 }, goto: END }))
  // @ts-expect-error: a sum takes numbers.
  .addNode("wrong", () => ({ total: "1" }))
  .addConditionalEdges(START, () => [new Send("fetch", { table: "a" })])
  .compile({ hub });

const { state } = await graph.invoke({ total: 1 });
state satisfies { rows: string[]; total: number; answer: boolean | undefined; most: number | undefined };
// @ts-expect-error: there is no such key.
state.missing;

for await (const event of createAgent({ hub }).stream("Hello")) {
  if (event.type === "token" || event.type === "end") event.text satisfies string;
}
