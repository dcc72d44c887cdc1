// A long thread opens from its saved fold. The log alone must always give the same.

import assert from "node:assert/strict";
import { test } from "node:test";
import { createAgent, END, memoryStore, START, StateGraph, tool } from "waypost";
import { hubFor, seeded } from "../support/common.mjs";
import { fakeServer } from "../support/fake-server.mjs";

const on = { thread: "t" };
const FOLD = "log/t/fold";

/** Another object on the same entries, of whose threads the process remembers nothing. It counts what is listed. */
function cold(store, commit = (change) => store.commit(change)) {
  const view = {
    listed: 0,
    commit,
    get: (key) => store.get(key),
    async list(...args) {
      const entries = await store.list(...args);
      view.listed += entries.length;
      return entries;
    },
  };
  return view;
}

async function withoutFold(store) {
  const copy = memoryStore();
  await copy.commit({ put: (await store.list("")).filter(([key]) => key !== FOLD) });
  return copy;
}

const counterOn = (store) =>
  new StateGraph({ count: "sum" })
    .addNode("add", () => ({ count: 1 }))
    .addEdge(START, "add")
    .compile({ store });

async function counted(turns, store = memoryStore(), count = 0) {
  const graph = counterOn(store);
  for (let turn = 0; turn < turns; turn++) await graph.invoke({ count }, on);
  return store;
}

test("opening a long thread reads as little as opening a short one", async () => {
  const view = cold(await counted(3000));
  assert.equal((await counterOn(view).getState(on)).state.count, 3000);
  assert.equal((await counterOn(view).invoke({}, on)).state.count, 3001);
  assert.ok(view.listed <= 2 * 64, `${view.listed} segments`);
});

test("each reducer, failure, context and question reads the same from a fold as from the log", async () => {
  const keys = {
    last: "replace",
    total: "sum",
    rare: "append",
    flags: "merge",
    messages: "messages",
    recent: (all = [], one) => [...all, one].slice(-3),
  };
  const graphOn = (store) =>
    new StateGraph(keys)
      .addNode("work", async ({ last }, ctx) => ({ flags: { said: last === "ask" ? await ctx.interrupt("?") : null } }))
      .addNode("flaky", ({ last }) => (last === "fail" ? Promise.reject(new Error("No.")) : {}), { optional: true })
      .addEdge(START, "work")
      .addEdge("work", "flaky")
      .addEdge("flaky", END)
      .compile({ store });
  const [store, random, folds] = [memoryStore(), seeded(), new Set()];
  const pick = (...choices) => choices[random(choices.length)];
  for (let turn = 0; turn < 200; turn++) {
    const graph = graphOn(cold(store));
    const input = {
      last: pick(null, "ask", "fail", 2n ** 70n, { é: [] }),
      total: 2n ** 60n,
      ...(turn % 20 === 0 && { rare: turn }),
      flags: { [pick("a", "b", "c")]: turn },
      messages: pick(
        { id: pick("x", "y", "z"), role: "user", content: `${turn}` },
        { id: pick("x", "y"), remove: true },
      ),
      recent: turn,
    };
    const { interrupts } = await graph.invoke(input, { ...on, context: { turn } });
    assert.deepEqual(await graph.getState(on), await graphOn(await withoutFold(store)).getState(on));
    for (const { id } of interrupts) await graph.resume({ [id]: turn }, on);
    folds.add(await store.get(FOLD));
  }
  assert.ok(folds.size > 5, `${folds.size} folds`);
});

test("a tool that was allowed for the thread stays allowed", async (t) => {
  const [store, hub] = [memoryStore(), await hubFor(t, (await fakeServer(t)).url)];
  const tools = { pay: tool({ description: "Pays.", approval: "always", run: () => "Paid." }) };
  const model = ({ messages }) =>
    messages.at(-1).content === "Pay." ? { toolCalls: [{ name: "pay", arguments: {} }] } : "Done.";
  const agentOn = () => createAgent({ hub, store: cold(store), model, tools });
  const { interrupts } = await agentOn().invoke("Pay.", on);
  await agentOn().resume({ [interrupts[0].id]: { approved: true, remember: "thread" } }, on);
  const context = { filler: "x".repeat(2000) };
  for (let turn = 0; turn < 40; turn++) await agentOn().invoke("Hello.", { ...on, context });
  assert.ok(await store.get(FOLD));
  const run = await agentOn().invoke("Pay.", on);
  assert.deepEqual([run.status, run.state.messages.at(-2).role], ["done", "tool"]);
});

test("a fold that is damaged, or of another log, is passed over", async () => {
  const foreign = await (await counted(100, memoryStore(), 5)).get(FOLD);
  // With 96 turns the fold covers the whole log, and with 100 a part of it.
  for (const turns of [96, 100]) {
    const store = await counted(turns);
    const own = await store.get(FOLD);
    const altered = own.replace(/"value":\d+/, '"value":7');
    assert.notEqual(altered, own);
    for (const text of ["", own.slice(0, -9), altered, foreign]) {
      await store.commit({ put: [[FOLD, text]] });
      assert.equal((await counterOn(cold(store)).getState(on)).state.count, turns);
    }
  }
});

test("damage after a fold is refused at once, and damage before it when the whole log is read", async () => {
  for (const [place, read] of [
    [-2, "getState"],
    [1, "exportThread"],
  ]) {
    const store = await counted(100);
    const [key, segment] = (await store.list("log/t/")).at(place);
    await store.commit({ put: [[key, segment.replace("{", "{ ")]] });
    await assert.rejects(counterOn(cold(store))[read](on), { code: "thread_damaged" });
  }
});

test("a fold that cannot be saved fails no run, and one that is saved goes with its thread", async () => {
  const [refusing, refused] = [memoryStore(), []];
  function commit(change) {
    if (!change.put?.some(([key]) => key === FOLD)) return refusing.commit(change);
    refused.push(change);
    throw new Error("The disk is full.");
  }
  await counted(100, cold(refusing, commit));
  assert.ok(refused.length > 0);
  assert.equal((await counterOn(refusing).getState(on)).state.count, 100);

  const store = await counted(100);
  assert.ok(await store.get(FOLD));
  await counterOn(store).deleteThread(on);
  assert.deepEqual(await store.list(""), []);
});
