import assert from "node:assert/strict";
import { test } from "node:test";
import { memoryStore, Send, START, StateGraph } from "waypost";
import { failure, never, until } from "../support/common.mjs";

const on = { thread: "t" };

/** first → ask → last, where `ask` pauses. */
function asking(options, askName = "ask") {
  return new StateGraph({ log: "append" })
    .addNode("first", () => ({ log: ["first"] }))
    .addNode(askName, async (_, ctx) => ({ log: [await ctx.interrupt("Name?")] }))
    .addNode("last", () => ({ log: ["last"] }))
    .addEdge(START, "first")
    .addEdge("first", askName)
    .addEdge(askName, "last")
    .compile(options);
}

async function paused() {
  const store = memoryStore();
  const graph = asking({ store });
  const { interrupts } = await graph.invoke({}, on);
  return { store, graph, id: interrupts[0].id };
}

async function refusedUntouched(store, work, code, message) {
  const before = await store.list("");
  await failure(work, code, message);
  assert.deepEqual(await store.list(""), before);
}

test("parallel interrupts, in subgraphs too, are answered one at a time in any order", async () => {
  let steps = 0;
  const inner = new StateGraph({ log: "append" })
    .addNode("ask", async (_, ctx) => ({
      log: [`${await ctx.step("once", () => ++steps)}${await ctx.interrupt("same")}`],
    }))
    .addEdge(START, "ask");
  const graph = new StateGraph({ log: "append" })
    .addNode("sub", inner.compile())
    .addConditionalEdges(START, () => [1, 2, 3].map(() => new Send("sub", {})))
    .compile();
  const idsOf = (run) => run.interrupts.map(({ id }) => id);
  const [a, b, c] = idsOf(await graph.invoke({}, on));
  assert.equal(new Set([a, b, c]).size, 3);
  assert.deepEqual(idsOf(await graph.resume({ [c]: "c" }, on)), [a, b]);
  assert.deepEqual(idsOf(await graph.resume({ [a]: "a" }, on)), [b]);
  assert.deepEqual([(await graph.resume({ [b]: "b" }, on)).state.log, steps], [["1a", "2b", "3c"], 3]);
});

test("an unknown id, or new input, changes nothing on a paused thread", async () => {
  const { store, graph, id } = await paused();
  await refusedUntouched(store, () => graph.resume({ [id]: "fine", wrong: 1 }, on), "unknown_interrupt", /"wrong"/);
  await refusedUntouched(store, () => graph.invoke({}, on), "thread_interrupted");
  await refusedUntouched(store, () => graph.resume({}, { thread: "other" }), "unknown_thread");
  const again = await graph.invoke({}, { ...on, discardPending: true });
  assert.deepEqual(again.state.log, ["first", "first"]);
  assert.notEqual(again.interrupts[0].id, id);
});

test("history shows each step, and a fork goes on from any", async () => {
  const { graph, id } = await paused();
  await graph.updateState({ log: ["edit"] }, on);
  await graph.resume({ [id]: "Ann" }, on);
  const history = (await graph.history(on)).reverse();
  assert.deepEqual(
    history.map(({ source, state }) => `${source}:${state.log.length}`),
    ["input:0", "step:1", "update:2", "step:3", "step:4"],
  );
  for (const { step, state } of history) {
    const thread = await graph.fork({ ...on, step });
    assert.deepEqual((await graph.getState({ thread })).state, state);
  }
  const thread = await graph.fork({ ...on, step: history[1].step });
  const { interrupts } = await graph.resume({}, { thread });
  assert.deepEqual((await graph.resume({ [interrupts[0].id]: "Bo" }, { thread })).state.log, ["first", "Bo", "last"]);
  assert.deepEqual((await graph.getState(on)).state.log, ["first", "edit", "Ann", "last"]);
});

test("threads are listed, pruned and deleted, whatever their ids", async () => {
  const { store, graph, id } = await paused();
  await graph.resume({ [id]: 1 }, on);
  for (const thread of ["t/0", "é"]) await graph.invoke({}, { thread });
  const listed = await graph.listThreads();
  assert.deepEqual(
    listed.map(({ thread, status }) => `${thread} ${status}`),
    ["é interrupted", "t done", "t/0 interrupted"],
  );
  assert.deepEqual(await graph.listThreads({ after: "é", limit: 1 }), [listed[1]]);
  assert.deepEqual(
    [await graph.pruneThreads({ idleMs: 60_000 }), await graph.pruneThreads({ idleMs: 0 })],
    [[], ["t"]],
  );
  for (const thread of ["t/0", "é"]) assert.equal(await graph.deleteThread({ thread }), true);
  assert.deepEqual(await store.list(""), []);
});

test("a move seals the source, and an import never overwrites or takes a changed log", async () => {
  const { store, graph, id } = await paused();
  await refusedUntouched(store, () => graph.exportThread({ ...on, keep: true }), "thread_interrupted");
  const [log, other] = [await graph.exportThread(on), asking()];
  await refusedUntouched(store, () => graph.resume({ [id]: 1 }, on), "thread_sealed");
  await refusedUntouched(store, () => graph.importThread(log), "thread_exists");
  await failure(other.importThread(log.slice(0, log.length / 2)), "thread_damaged", /cut short/);
  await failure(other.importThread(log.replace("Name?", "Age?")), "thread_damaged", /changed/);
  await other.importThread(`\ufeff${log.replaceAll("\n", "\r\n")}\r\n`);
  assert.deepEqual((await other.resume({ [id]: 1 }, on)).state.log, ["first", 1, "last"]);
});

const single = (node, options) =>
  new StateGraph({ by: "append" }).addNode("a", node).addEdge(START, "a").compile(options);

test("of runs that race for a thread, one runs", async () => {
  let runs = 0;
  const { promise: gate, resolve: open } = Promise.withResolvers();
  const graph = single(() => ++runs && gate, { store: memoryStore() });
  const [winner, loser] = [graph.invoke({}, on), graph.invoke({}, on)];
  await failure(loser, "thread_busy");
  await failure(graph.deleteThread(on), "thread_busy");
  open();
  assert.deepEqual([(await winner).status, runs], ["done", 1]);
});

test("a holder whose lease ran out can write no more", async () => {
  const store = memoryStore();
  const { promise: stall, resolve: wake } = Promise.withResolvers();
  let stalled = false;
  const slowStore = {
    ...store,
    commit: async (change) => (stalled ? stall : Promise.resolve()).then(() => store.commit(change)),
  };
  const stalls = () => {
    stalled = true;
    return never();
  };
  const lost = single(stalls, { store: slowStore, leaseMs: 30 }).invoke({}, on);
  const graph = single(() => ({ by: ["second"] }), { store });
  await until(async () => stalled && (await graph.getState(on)).status === "crashed");
  assert.deepEqual((await graph.resume({}, on)).state.by, ["second"]);
  await refusedUntouched(store, () => wake() ?? lost, "lease_lost");
});

test("a thread that cannot be opened gets a clear error and is left as it is", async () => {
  const edit = async (prefix, change, code, message) => {
    const { store, graph, id } = await paused();
    const [[key, value]] = await store.list(prefix);
    await store.commit(change ? { put: [[key, change(value)]] } : { delete: [key] });
    await refusedUntouched(store, () => graph.resume({ [id]: 1 }, on), code, message);
  };
  await edit("thread/", (head) => head.replace('"version":1', '"version":2'), "thread_too_new", /version 2/);
  await edit("thread/", (head) => head.slice(9), "thread_damaged", /head/);
  await edit("log/", (segment) => segment.replace("first", "fir5t"), "thread_damaged", /checksum/);
  await edit("log/", undefined, "thread_damaged", /segments/);
  const { store, id } = await paused();
  await refusedUntouched(store, () => single(never, { store }).invoke({}, on), "thread_mismatch", /another graph/);
  await refusedUntouched(
    store,
    () => asking({ store }, "renamed").resume({ [id]: 1 }, on),
    "thread_mismatch",
    /node "ask"/,
  );
});

test("a store that fills up at any commit fails the run and loses nothing earlier", async () => {
  for (let room = 0; ; room++) {
    const { store, graph, id } = await paused();
    let left = room;
    const commit = (change) =>
      left-- <= 0 && change.put.length > 1 ? Promise.reject(new Error("quota")) : store.commit(change);
    const error = await asking({ store: { ...store, commit } })
      .resume({ [id]: "Ann" }, on)
      .catch((error) => error);
    if (error.status === "done") return assert.ok(room > 2);
    assert.deepEqual([error.code, error.cause.message], ["store_failed", "quota"]);
    const { interrupts } = await graph.getState(on);
    assert.deepEqual((await graph.resume(interrupts.length ? { [id]: "Ann" } : {}, on)).state.log, [
      "first",
      "Ann",
      "last",
    ]);
  }
});
