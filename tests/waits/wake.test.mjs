import assert from "node:assert/strict";
import { test } from "node:test";
import { memoryStore, START, StateGraph } from "waypost";
import { shopFor } from "../programs/support.mjs";
import { failure, until } from "../support/common.mjs";
import { countingStore, DAY, elsewhere, graphOf, HOUR, keysOf, on, virtualClock } from "./support.mjs";

const sleeping = (ctx, { said = DAY }) => ctx.sleep(said);
const threadsOf = (runs) => runs.map(({ thread }) => thread).sort();

test("wake reads as much with 1,000 sleepers as with 10, and no commit spans a thread and the index", async (t) => {
  const advance = virtualClock(t);
  async function entriesRead(sleepers) {
    const store = countingStore();
    const graph = graphOf(sleeping, { store });
    for (let n = 0; n < sleepers; n++) await graph.invoke({ said: n === 5 ? HOUR : DAY }, { thread: `t${n}` });
    advance(HOUR);
    store.counts.entries = 0;
    assert.deepEqual(threadsOf(await graph.wake()), ["t5"]);
    for (const { expect, put, delete: removed } of store.counts.commits) {
      const keys = [...expect, ...put].map(([key]) => key).concat(removed);
      assert.equal(new Set(keys.map((key) => (key.startsWith("due/") ? key : key.split("/")[1]))).size, 1, `${keys}`);
    }
    return store.counts.entries;
  }
  assert.equal(await entriesRead(1000), await entriesRead(10));
});

test("wakers in several processes run each thread once", async (t) => {
  const [advance, store, ran] = [virtualClock(t), memoryStore(), []];
  const node = (ctx) => ctx.sleep(DAY).then(() => ran.push(ctx.thread));
  const graphs = [1, 2, 3].map(() => graphOf(node, { store: elsewhere(store) }));
  const threads = Array.from({ length: 100 }, (_, n) => `t${n}`).sort();
  for (const thread of threads) await graphs[0].invoke({}, { thread });
  advance(DAY);
  const runs = await Promise.all([...graphs, graphs[0]].map((graph) => graph.wake()));
  assert.deepEqual([threadsOf(runs.flat()), ran.sort(), await keysOf(store, "due/")], [threads, threads, []]);
});

test("a waker that meets an entry before its thread has named it loses no wake-up", async (t) => {
  const [advance, store] = [virtualClock(t), memoryStore()];
  const waker = graphOf(sleeping, { store: elsewhere(store) });
  let hasMet = false;
  async function commit(change) {
    const applied = await store.commit(change);
    if (!hasMet && change.put[0]?.[0].startsWith("due/")) {
      hasMet = true;
      advance(DAY);
      assert.deepEqual([await waker.wake(), await keysOf(store, "due/")], [[], []]);
    }
    return applied;
  }
  await graphOf(sleeping, { store: { ...store, commit } }).schedule({ at: Date.now() + HOUR, input: { said: 0 } }, on);
  assert.deepEqual(threadsOf(await waker.wake()), ["t"]);
});

test("each graph wakes its own threads, and changed code leaves one whole until it is mended", async (t) => {
  const [advance, store] = [virtualClock(t), memoryStore()];
  const unnamed = (key) =>
    new StateGraph({ [key]: "replace" })
      .addNode(key, (_, ctx) => ctx.sleep(DAY))
      .addEdge(START, key)
      .compile({ store });
  const graphs = { g: graphOf(sleeping, { store }), a: unnamed("a"), b: unnamed("b") };
  for (const [thread, graph] of Object.entries(graphs)) await graph.invoke({}, { thread });
  advance(DAY);
  const [{ status, error }] = await graphOf({ renamed: sleeping }, { store }).wake();
  assert.deepEqual([status, error.code], ["failed", "thread_mismatch"]);
  for (const [thread, graph] of Object.entries(graphs)) assert.deepEqual(threadsOf(await graph.wake()), [thread]);
});

for (const threadsPerUser of [false, true]) {
  test(`a thread is woken only with its own user's hub, with threadsPerUser ${threadsPerUser}`, async (t) => {
    const [advance, { hub }, ran] = [virtualClock(t), await shopFor(t, { config: { threadsPerUser } }), []];
    const as = (user) =>
      graphOf((ctx) => ctx.sleep(DAY).then(() => ran.push(`${ctx.thread} by ${user}`)), {
        hub: user ? hub.as(user) : hub,
      });
    for (const user of ["ann", "bob", "cy", undefined]) await as(user).invoke({}, { thread: `${user}` });
    await as("dee").schedule({ at: Date.now() }, { thread: "dee" });
    advance(DAY);
    assert.deepEqual([threadsOf(await as("ann").wake()), threadsOf(await as().wake())], [["ann"], ["undefined"]]);
    assert.deepEqual(threadsOf(await as().wake({ as })), ["bob", "cy", "dee"]);
    assert.deepEqual(ran.sort(), ["ann by ann", "bob by bob", "cy by cy", "undefined by undefined"]);
  });
}

test("with a signal it keeps waking, past a slow run and a store that fails", async (t) => {
  const [store, stopping, slow, ended] = [memoryStore(), new AbortController(), Promise.withResolvers(), []];
  const logged = t.mock.method(console, "error", () => {});
  const node = (ctx) => ctx.waitFor("never", { timeoutMs: 2500 }).then(() => ctx.thread === "slow" && slow.promise);
  const list = (...page) => (logged.mock.callCount() === 0 ? assert.fail("it is down") : store.list(...page));
  const onRun = ({ thread }) => ended.push(thread);
  const waking = graphOf(node, { store: { ...store, list } }).wake({ signal: stopping.signal, onRun });
  for (const thread of ["slow", "quick"]) await graphOf(node, { store }).invoke({}, { thread });
  await until(() => ended.length === 1);
  slow.resolve();
  await until(() => ended.length === 2);
  stopping.abort();
  assert.deepEqual([await waking, ended, logged.mock.callCount()], [[], ["quick", "slow"], 1]);
});

test("a waker that is stopped lets its write end, and leaves the rest for the next", async (t) => {
  const [advance, held, stopping] = [virtualClock(t), Promise.withResolvers(), new AbortController()];
  const { hub, sent } = await shopFor(t, { tools: { write: { run: () => held.promise } } });
  async function node(ctx) {
    await ctx.sleep(DAY);
    for (const n of [1, 2]) await ctx.call("s__write", { n });
  }
  const graph = graphOf(node, { hub });
  await graph.invoke({}, on);
  advance(DAY);
  const waking = graph.wake({ signal: stopping.signal });
  await until(() => sent().length === 1);
  stopping.abort();
  held.resolve("sent");
  await waking;
  assert.deepEqual([(await graph.getState(on)).status, sent().length], ["crashed", 1]);
  assert.deepEqual([(await graph.wake())[0].status, sent()], ["done", ['write {"n":1}', 'write {"n":2}']]);
  await hub.close();
  await failure(graph.wake({ signal: new AbortController().signal }), "hub_closed");
});

test("a run that its caller has aborted is not woken", async (t) => {
  const [advance, stopping] = [virtualClock(t), new AbortController()];
  const graph = graphOf({ sleeping, slow: () => new Promise(() => {}) });
  const events = async () => {
    for await (const { type } of graph.stream({}, { ...on, signal: stopping.signal }))
      if (type === "interrupt") stopping.abort();
  };
  await failure(events, "aborted");
  advance(DAY);
  assert.deepEqual(await graph.wake(), []);
});
