import assert from "node:assert/strict";
import { test } from "node:test";
import { memoryStore } from "waypost";
import { failure, until } from "../support/common.mjs";
import { DAY, elsewhere, graphOf, HOUR, keysOf, on, virtualClock, waitsOf } from "./support.mjs";

/** Takes `count` events, one after another. */
const taking = (count) => async (ctx) => {
  const got = [];
  while (got.length < count) got.push(await ctx.waitFor("n"));
  return got;
};

test("events come once and in order: before the thread, during its run, and to another process", async () => {
  const [store, held] = [memoryStore(), Promise.withResolvers()];
  let isRunning = false;
  const node = async (ctx) => {
    isRunning = true;
    await held.promise;
    return taking(6)(ctx);
  };
  const graph = graphOf(node, { store });
  assert.deepEqual(await graph.send("n", 1, on), { duplicate: false });
  const running = graph.invoke({}, on);
  await until(() => isRunning);
  await Promise.all([2, 3, 4].map((n) => graph.send("n", n, on)));
  await graph.send("other", 0, on);
  held.resolve();
  assert.deepEqual(waitsOf(await running), [["event", "n"]]);
  const restarted = graphOf(node, { store: elsewhere(store) });
  assert.equal((await restarted.send("n", undefined, on)).run.status, "interrupted");
  const { run } = await restarted.send("n", 2n ** 70n, on);
  assert.deepEqual(run.state.log, [[1, 2, 3, 4, null, 2n ** 70n]]);
  assert.deepEqual([(await keysOf(store, "mail/")).length, await keysOf(store, "due/")], [1, []]);
});

test("an event that comes just as the run pauses is not left lying", async () => {
  const store = memoryStore();
  const sender = graphOf(taking(1), { store: elsewhere(store) });
  let hasSent = false;
  async function commit(change) {
    if (!hasSent && change.put.some(([, value]) => value.includes('"type":"end"'))) {
      hasSent = true;
      assert.deepEqual(await sender.send("n", 1, on), { duplicate: false });
    }
    return store.commit(change);
  }
  assert.equal((await graphOf(taking(1), { store: { ...store, commit } }).invoke({}, on)).status, "interrupted");
  await until(async () => (await sender.getState(on)).status === "done");
});

test("senders in many processes lose nothing, and each one's order holds", async () => {
  const store = memoryStore();
  const graphs = ["a", "b", "c", "d"].map((name) => [name, graphOf(taking(40), { store: elsewhere(store) })]);
  const [[, graph]] = graphs;
  await graph.invoke({}, on);
  const sendTen = async ([name, graph]) => {
    for (let n = 0; n < 10; n++) await graph.send("n", `${name}${n}`, on);
  };
  await Promise.all(graphs.map(sendTen));
  const [got] = (await until(async () => (await graph.getState(on)).state.log?.length && graph.getState(on))).state.log;
  for (const [name] of graphs) {
    assert.equal(
      got
        .filter((each) => each.startsWith(name))
        .join("")
        .replaceAll(name, ""),
      "0123456789",
    );
  }
});

test("a key makes one event of many, even once it has been taken, and after a move", async () => {
  const store = memoryStore();
  const [graph, rival, moved] = [store, elsewhere(store), memoryStore()].map((store) => graphOf(taking(3), { store }));
  const keyed = (graph, idempotencyKey, name = "n") => graph.send(name, idempotencyKey, { ...on, idempotencyKey });
  await graph.invoke({}, on);
  const sent = await Promise.all([keyed(graph, "a"), keyed(rival, "a"), keyed(graph, "a")]);
  assert.equal(sent.filter(({ duplicate }) => !duplicate).length, 1);
  assert.equal((await keyed(graph, "a", "early")).duplicate, false);
  const log = await graph.exportThread(on);
  assert.match(log, /"type":"export","version":2.*"early"/);
  await failure(keyed(graph, "b"), "thread_sealed");
  await moved.importThread(log);
  assert.deepEqual([await keyed(moved, "a"), (await keyed(moved, 5)).duplicate], [{ duplicate: true }, false]);
  assert.deepEqual((await keyed(moved, "c")).run.state.log, [["a", 5, "c"]]);
  assert.match(await moved.exportThread(on), /"untaken":\[\{"name":"early"/);
});

test("one event ends one wait, and the first in line has it", async () => {
  const graph = graphOf({ a: taking(1), b: taking(1), c: (ctx) => Promise.all([ctx.waitFor("n"), ctx.waitFor("n")]) });
  await graph.invoke({}, on);
  for (const n of [1, 2, 3]) assert.equal((await graph.send("n", n, on)).run.interrupts.length, 4 - n);
  assert.deepEqual((await graph.send("n", 4, on)).run.state.log, [[1], [2], [3, 4]]);
});

test("a timeout gives undefined, and a late event is kept for the next wait", async (t) => {
  const advance = virtualClock(t);
  const graph = graphOf(async (ctx) => [
    typeof (await ctx.waitFor("paid", { timeoutMs: DAY })),
    await ctx.waitFor("paid", { timeoutMs: DAY }),
    typeof (await ctx.waitFor("paid", { timeoutMs: 0 })),
  ]);
  assert.deepEqual(waitsOf(await graph.invoke({}, on)), [["event", "paid", DAY]]);
  advance(DAY + 1);
  assert.deepEqual((await graph.send("paid", 7, on)).run.state.log, [["undefined", 7, "undefined"]]);
});

test("a race between waits has the same winner each time that the node runs", async (t) => {
  const [advance, winners] = [virtualClock(t), []];
  const graph = graphOf(async (ctx) => {
    winners.push(await Promise.race([ctx.sleep(HOUR).then(() => "timer"), ctx.waitFor("n")]));
    await ctx.interrupt();
  });
  await graph.invoke({}, on);
  const { run } = await graph.send("n", "event", on);
  advance(HOUR);
  await graph.wake();
  await graph.resume({ [run.interrupts.find(({ kind }) => kind === "input").id]: 1 }, on);
  assert.deepEqual(winners, ["event", "event", "event"]);
});

test("a retry has the event that the failed attempt took, and a failure is told and not thrown", async () => {
  let isBroken = true;
  const graph = graphOf(async (ctx) => [await ctx.waitFor("n"), isBroken && assert.fail("broken")]);
  await graph.invoke({}, on);
  const { run } = await graph.send("n", 1, on);
  assert.deepEqual([run.status, run.thread, run.error.code], ["failed", "t", "node_failed"]);
  assert.deepEqual([await graph.send("n", 2, on), await graph.wake()], [{ duplicate: false }, []]);
  isBroken = false;
  assert.deepEqual((await graph.resume({}, on)).state.log, [[1, false]]);
});

test("untaken events have a cap, and those for a thread that never came are pruned", async () => {
  const store = memoryStore();
  const graph = graphOf(taking(1), { store });
  for (let n = 0; n < 1000; n++) await graph.send("n", n, on);
  await failure(graph.send("n", 1000, on), "limit_exceeded", /1000 events/);
  assert.deepEqual((await graph.invoke({}, on)).state.log, [[0]]);
  await graph.send("n", 1000, on);
  await graph.send("n", 0, { thread: "mistyped" });
  await graph.pruneThreads({ idleMs: 0 });
  assert.deepEqual(await keysOf(store), []);
});

test("a bad event is refused, and leaves nothing", async () => {
  const store = memoryStore();
  const graph = graphOf(taking(1), { store });
  await failure(graph.send("n", "x".repeat(300_000), on), "limit_exceeded", /payload/);
  await failure(graph.send("a\nb", 1, on), "invalid_input", /event's name/);
  await failure(graph.send("n", 1, { ...on, idempotencyKey: "" }), "invalid_input", /key/);
  await failure(graph.send("n", 1, { ...on, key: "a" }), "invalid_config", /key/);
  await failure(graph.send("n", on), "invalid_config", /thread is missing/);
  assert.deepEqual(await keysOf(store), []);
  await graph.invoke({}, on);
  await failure(graphOf(taking(1), { store, name: "other" }).send("n", 1, on), "thread_mismatch");
});

test("an inbox that is damaged, or from a newer release, is refused and not taken for empty", async () => {
  const store = memoryStore();
  const graph = graphOf(taking(1), { store });
  await graph.invoke({}, on);
  await store.commit({ put: [["inbox/t", '{"version":2}']] });
  await failure(graph.send("n", 1, on), "thread_too_new");
  await failure(graph.deleteThread(on), "thread_too_new");
  await store.commit({ put: [["inbox/t", "{"]] });
  await failure(graph.resume({}, on), "thread_damaged", /inbox/);
  assert.deepEqual([await graph.deleteThread(on), await keysOf(store)], [true, []]);
});
