// Waypost in Node: what waking one thread takes, among few sleepers and among many.

import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { memoryStore, START, StateGraph } from "waypost";
import { postgresStore, sqliteStore } from "waypost/node";
import { median, printTable, rounded, withSpread } from "./report.mjs";

const COUNTS = [100, 100_000];
const DAY_MS = 86_400_000;
const BATCH = 1000;
const WARM_UP = 20;

const sleeperOn = (store) =>
  new StateGraph({ ms: "replace" })
    .addNode("sleep", ({ ms }, ctx) => ctx.sleep(ms))
    .addEdge(START, "sleep")
    .compile({ store, name: "sleeper" });

/** The entries of so many threads that sleep for a day. They are made in memory, since a disk would take long. */
async function entriesOf(count) {
  const store = memoryStore();
  const graph = sleeperOn(store);
  for (let made = 0; made < count; made += BATCH) {
    const batch = Array.from({ length: Math.min(BATCH, count) }, () => ({ thread: crypto.randomUUID() }));
    await Promise.all(batch.map((on) => graph.invoke({ ms: DAY_MS }, on)));
  }
  return store.list("");
}

async function wakeOne(graph) {
  const { interrupts } = await graph.invoke({ ms: 50 }, { thread: crypto.randomUUID() });
  if (interrupts.length === 0) return wakeOne(graph);
  await new Promise((resolve) => setTimeout(resolve, interrupts[0].until - Date.now() + 2));
  const began = performance.now();
  const runs = await graph.wake();
  const took = performance.now() - began;
  if (runs.length !== 1 || runs[0].status !== "done") throw new Error(`it woke ${JSON.stringify(runs)}`);
  return took;
}

export async function reportWake(rounds) {
  const [folder, endings] = [mkdtempSync(join(tmpdir(), "waypost-")), []];
  const stores = { Memory: memoryStore, SQLite: (count) => sqliteStore(join(folder, `${count}.db`)) };
  if (process.env.WAYPOST_POSTGRES) {
    const { startPostgres } = await import("../tests/support/postgres.mjs");
    const pool = (await startPostgres({ after: (end) => endings.push(end) })).pool();
    stores.PostgreSQL = (count) => postgresStore(pool, { table: `among_${count}` });
  }
  const entries = [];
  for (const count of COUNTS) entries.push(await entriesOf(count));
  const table = [["Store", ...COUNTS.map((count) => `Among ${count.toLocaleString("en")}`), "Ratio"]];
  for (const [name, open] of Object.entries(stores)) {
    const [graphs, samples] = [[], COUNTS.map(() => [])];
    for (const [size, all] of entries.entries()) {
      const store = open(COUNTS[size]);
      for (let from = 0; from < all.length; from += BATCH) await store.commit({ put: all.slice(from, from + BATCH) });
      graphs.push(sleeperOn(store));
    }
    for (let round = 0; round < WARM_UP + rounds; round++) {
      for (const [size, graph] of graphs.entries()) samples[size].push(await wakeOne(graph));
    }
    const [few, many] = samples.map((each) => each.slice(WARM_UP));
    table.push([name, withSpread(few), withSpread(many), rounded(median(many) / median(few))]);
  }
  printTable("Waking one thread, ms", table);
  for (const end of endings) await end();
  rmSync(folder, { recursive: true });
}
