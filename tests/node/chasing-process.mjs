// Wakes the threads of one PostgreSQL store until it is killed.

import pg from "pg";
import { connect, START, StateGraph } from "waypost";
import { postgresStore } from "waypost/node";

/** Each thread makes two writes: one after a sleep, and one after an event. */
export async function chaserOn(pool, url) {
  const hub = await connect({ mcpServers: { s: { url } } }, { store: postgresStore(pool) });
  const graph = new StateGraph({ sleepMs: "replace", got: "replace" })
    .addNode("chase", async ({ sleepMs }, ctx) => {
      await ctx.sleep(sleepMs);
      await ctx.call("s__write", { id: `${ctx.thread} slept` });
      const got = await ctx.waitFor("paid");
      await ctx.call("s__write", { id: `${ctx.thread} paid` });
      return { got };
    })
    .addEdge(START, "chase")
    .compile({ hub, name: "chase", leaseMs: 3000 });
  return { hub, graph };
}

if (process.send) {
  const [connectionString, url] = process.argv.slice(2);
  const { graph } = await chaserOn(new pg.Pool({ connectionString, max: 4 }), url);
  process.on("disconnect", () => process.exit());
  await graph.wake({ signal: new AbortController().signal, concurrency: 4, onRun() {} });
}
