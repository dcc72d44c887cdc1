// Waypost in Node: what opening a thread takes when the process remembers nothing of it, after few turns and many.

import { memoryStore, START, StateGraph } from "waypost";
import { median, printTable, rounded, withSpread } from "./report.mjs";

const TURNS = [100, 10_000];
const WARM_UP = 20;
const on = { thread: "t" };

const counterOn = (store) =>
  new StateGraph({ count: "sum" })
    .addNode("add", () => ({ count: 1 }))
    .addEdge(START, "add")
    .compile({ store });

/** A thread is remembered only for the store object that it came from. */
const anotherObjectOn = (store) => ({
  get: (key) => store.get(key),
  list: (prefix, page) => store.list(prefix, page),
  commit: (change) => store.commit(change),
});

async function oneColdTurn(store) {
  const graph = counterOn(anotherObjectOn(store));
  const began = performance.now();
  await graph.invoke({}, on);
  return performance.now() - began;
}

export async function reportCold(rounds) {
  const [stores, samples] = [TURNS.map(() => memoryStore()), TURNS.map(() => [])];
  for (const [size, store] of stores.entries()) {
    const graph = counterOn(store);
    for (let turn = 0; turn < TURNS[size]; turn++) await graph.invoke({}, on);
  }
  for (let round = 0; round < WARM_UP + rounds; round++) {
    for (const [size, store] of stores.entries()) samples[size].push(await oneColdTurn(store));
  }
  const [few, many] = samples.map((each) => each.slice(WARM_UP));
  printTable("A turn on a cold thread, ms", [
    [...TURNS.map((turns) => `After ${turns.toLocaleString("en")} turns`), "Ratio"],
    [withSpread(few), withSpread(many), rounded(median(many) / median(few))],
  ]);
}
