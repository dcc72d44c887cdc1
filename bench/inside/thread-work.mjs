// Work on long threads that only Waypost is given, to see how its cost grows.

import { check } from "./check.mjs";

const content = "x".repeat(200);
const on = { thread: "t" };

/** Each gives a graph, the input of one turn, and how many items a turn adds to the state's `list`. */
const THREADS = {
  subgraph({ StateGraph, START }) {
    const withNode = (node) => new StateGraph({ list: "messages" }).addNode("reply", node).addEdge(START, "reply");
    const builder = withNode(withNode(() => ({ list: [{ role: "assistant", content }] })).compile());
    return { builder, input: { list: [{ role: "user", content }] }, perTurn: 2 };
  },
  concat({ StateGraph, START }) {
    const builder = new StateGraph({ list: (list = [], items) => list.concat(items) })
      .addNode("add", () => ({ list: ["a short item"] }))
      .addEdge(START, "add");
    return { builder, input: {}, perTurn: 1 };
  },
};

/** A thread is remembered only for the store object that it came from. */
const anotherObjectOn = (store) => ({
  get: (key) => store.get(key),
  list: (prefix, page) => store.list(prefix, page),
  commit: (change) => store.commit(change),
});

const counterOn = ({ counter, START }, store) =>
  counter()
    .addNode("add", () => ({ count: 1 }))
    .addEdge(START, "add")
    .compile({ store });

let graph;
let filled;

export const threadWork = {
  /** Reads the state of a thread of `items` from its log. The first request makes the thread. */
  async replay(adapter, { kind, items, times }) {
    if (!graph) {
      const { builder, input, perTurn } = THREADS[kind](adapter);
      graph = builder.compile();
      for (let length = 0; length < items; length += perTurn) await graph.invoke(input, on);
    }
    for (let done = 0; done < times; done++) check("items", (await graph.getState(on)).state.list.length, items);
  },

  /** Reads the state of a counter of which nothing is remembered. The first request gives it its `turns`. */
  async openCold(adapter, { turns, times }) {
    if (!filled) {
      filled = adapter.memoryStore();
      const counter = counterOn(adapter, filled);
      for (let turn = 0; turn < turns; turn++) await counter.invoke({}, on);
    }
    for (let done = 0; done < times; done++)
      check("turns", (await counterOn(adapter, anotherObjectOn(filled)).getState(on)).state.count, turns);
  },
};
