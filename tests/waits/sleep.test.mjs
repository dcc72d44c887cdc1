import assert from "node:assert/strict";
import { test } from "node:test";
import { createGraph, memoryStore, START, StateGraph, tool } from "waypost";
import { agentFor, calling, logOf, resultsOf, shopFor } from "../programs/support.mjs";
import { failure } from "../support/common.mjs";
import { DAY, graphOf, HOUR, keysOf, NEW_YEAR, on, virtualClock, waitsOf } from "./support.mjs";

test("a sleep pauses the run, holds nothing, and ends at the deadline that was recorded once", async (t) => {
  const [advance, store] = [virtualClock(t), memoryStore()];
  const graph = graphOf((ctx) => ctx.sleep(3 * DAY).then(() => "slept"), { store });
  const timers = () => process.getActiveResourcesInfo().filter((kind) => kind === "Timeout").length;
  const before = timers();
  const run = await graph.invoke({}, on);
  assert.deepEqual([run.status, waitsOf(run), timers()], ["interrupted", [["timer", 3 * DAY]], before]);
  assert.equal(JSON.parse(await store.get("thread/t")).holder, undefined);
  assert.deepEqual((await graph.listThreads())[0].waiting, { events: [], until: NEW_YEAR + 3 * DAY });

  advance(3 * DAY - 1);
  assert.deepEqual([await graph.wake(), (await graph.resume({}, on)).interrupts], [[], run.interrupts]);
  await failure(graph.resume({ [run.interrupts[0].id]: {} }, on), "invalid_input", /time answers it/);
  await failure(graph.invoke({}, on), "thread_interrupted", /a time or an event/);
  advance(1);
  const [woken, ...others] = await graph.wake();
  assert.deepEqual([woken.thread, woken.status, woken.state.log, others], ["t", "done", ["slept"], []]);
  assert.deepEqual([await graph.wake(), await keysOf(store, "due/")], [[], []]);
  // The first release refuses any line with a version above 1.
  assert.match(await logOf(store), /^\{"type":"wait","version":2,/m);
});

test("a length that is worked out again, or changed in the code, does not move the deadline", async (t) => {
  const [advance, store] = [virtualClock(t), memoryStore()];
  const sleeper = (length) =>
    graphOf(
      async (ctx) => {
        await Promise.all([ctx.sleep(length()), ctx.interrupt()]);
        await ctx.sleep(length());
      },
      { store },
    );
  const { interrupts } = await sleeper(() => DAY).invoke({}, on);
  advance(HOUR);
  const changed = sleeper(() => 2 * DAY + (Date.now() - NEW_YEAR));
  const answered = await changed.resume({ [interrupts.find(({ kind }) => kind === "input").id]: 1 }, on);
  assert.deepEqual(waitsOf(answered), [["timer", DAY]]);
  advance(DAY - HOUR);
  assert.deepEqual(waitsOf((await changed.wake())[0]), [["timer", 4 * DAY]]);
  advance(3 * DAY);
  assert.equal((await changed.wake())[0].status, "done");
});

test("the sleeps of parallel code keep their own deadlines, in whatever order they come", async (t) => {
  const [advance, woke] = [virtualClock(t), new Set()];
  const graph = graphOf(async (ctx) => {
    const late = ctx.interrupt().then(() => ctx.sleep(9 * DAY).then(() => woke.add("late")));
    const early = (async () => {
      for (const step of ["a", "b", "c"]) await ctx.step(step, () => 1);
      await ctx.sleep(DAY).then(() => woke.add("early"));
    })();
    await Promise.all([late, early]);
  });
  const { interrupts } = await graph.invoke({}, on);
  await graph.resume({ [interrupts[0].id]: 1 }, on);
  advance(DAY);
  assert.deepEqual([waitsOf((await graph.wake())[0]), [...woke]], [[["timer", 9 * DAY]], ["early"]]);
});

test("a timer fires while other branches wait for a person and for an event", async (t) => {
  const [advance, { hub, sent }] = [virtualClock(t), await shopFor(t)];
  const reminding = new StateGraph({ log: "append" })
    .addNode("sleep", (_, ctx) => ctx.sleep(DAY))
    .addNode("remind", (_, ctx) => ctx.call("s__write").then(() => ({ log: ["reminded"] })))
    .addEdge(START, "sleep")
    .addEdge("sleep", "remind")
    .compile({ hub });
  const graph = graphOf({ reminding, ask: (ctx) => ctx.interrupt(), pay: (ctx) => ctx.waitFor("paid") }, { hub });
  await graph.invoke({}, on);
  assert.equal((await graph.getState(on)).waiting, undefined);
  advance(DAY);
  const [run] = await graph.wake();
  assert.deepEqual([waitsOf(run), sent()], [[["input"], ["event", "paid"]], ["write {}"]]);
  await graph.send("paid", 7, on);
  assert.deepEqual((await graph.resume({ [run.interrupts[0].id]: "yes" }, on)).state.log, ["reminded", "yes", 7]);
});

test("a wait that ends while the rest of its step runs needs no waker", async (t) => {
  const [advance, asleep] = [virtualClock(t), Promise.withResolvers()];
  const graph = graphOf({ sleep: (ctx) => ctx.sleep(HOUR), slow: () => asleep.promise });
  for await (const event of graph.stream({}, on)) {
    if (event.type === "interrupt") asleep.resolve(advance(HOUR));
    if (event.type === "end") return assert.equal(event.status, "done");
  }
  assert.fail("it had no end");
});

test("a tool sleeps between its writes, and so does a nested run", async (t) => {
  const advance = virtualClock(t);
  const nested = graphOf((ctx) => ctx.sleep(DAY));
  const later = tool({
    async run(_, ctx) {
      await ctx.call("s__write", { n: 1 });
      await ctx.sleep(DAY);
      await ctx.run(nested, {});
      await ctx.call("s__write", { n: 2 });
      return "Sent.";
    },
  });
  const { agent, sent } = await agentFor(t, [calling("later"), "Done."], { tools: { later } });
  const [{ kind, toolCallId }] = (await agent.invoke("Go.")).interrupts;
  assert.deepEqual([kind, toolCallId], ["timer", "later"]);
  advance(DAY);
  assert.deepEqual(waitsOf((await agent.wake())[0]), [["timer", 2 * DAY]]);
  advance(DAY);
  const [run] = await agent.wake();
  assert.deepEqual([resultsOf(run.state), sent()], [["Sent."], ['write {"n":1}', 'write {"n":2}']]);
  // It had no id of its own, so nothing of it is left.
  assert.deepEqual(await agent.listThreads(), []);
});

test("a node may sleep 200 times in a loop", async (t) => {
  const advance = virtualClock(t);
  const graph = graphOf(async (ctx) => {
    for (let day = 0; day < 200; day++) await ctx.sleep(DAY);
  });
  let [run, days] = [await graph.invoke({}, on), 0];
  for (; run.status !== "done"; days++) {
    advance(DAY);
    [run] = await graph.wake();
  }
  assert.equal(days, 200);
});

test("a declared graph sleeps and waits", async (t) => {
  const advance = virtualClock(t);
  const chase = {
    state: { id: "replace", grace: "replace", payment: "replace" },
    nodes: {
      pause: { sleep: "{{grace}}" },
      wait: { waitFor: "paid-{{id}}", timeoutMs: 40 * DAY, output: "payment" },
      check: { router: [{ when: { path: "payment", exists: true }, to: "END" }, { to: "remind" }] },
      remind: { tool: "s__write" },
    },
    edges: [
      ["START", "pause"],
      ["pause", "wait"],
      ["wait", "check"],
      ["remind", "wait"],
    ],
  };
  const { hub, sent } = await shopFor(t, { config: { graphs: { chase } } });
  const graph = createGraph({ hub, name: "chase" });
  await graph.invoke({ id: 7, grace: DAY, payment: "stale" }, on);
  advance(DAY);
  assert.deepEqual(waitsOf((await graph.wake())[0]), [["event", "paid-7", 41 * DAY]]);
  advance(40 * DAY);
  assert.deepEqual([(await graph.wake())[0].state.payment, sent()], [null, ["write {}"]]);
  const { run } = await graph.send("paid-7", { amount: 7 }, on);
  assert.deepEqual([run.status, run.state.payment], ["done", { amount: 7 }]);
  await failure(graph.invoke({ grace: "soon" }), "invalid_input", /is "soon", and not a number/);

  for (const [pause, message] of [
    [{ sleep: "3 days" }, /pause.sleep must be a number of milliseconds/],
    [{ waitFor: "a", timeout: 1 }, /timeoutMs/],
    [{ waitFor: "a", output: "none" }, /not a key of the state/],
    [{ waitfor: "a" }, /waitFor/],
  ]) {
    const graphs = { chase: { nodes: { pause }, edges: [["START", "pause"]] } };
    const making = async () => createGraph({ hub: (await shopFor(t, { config: { graphs } })).hub, name: "chase" });
    const error = await failure(making, "invalid_config");
    assert.match(error.message + error.hint, message);
  }
});

test("a time that has passed is no wait, and what is no length of time is refused", async (t) => {
  virtualClock(t);
  assert.equal((await graphOf((ctx) => Promise.all([ctx.sleep(0), ctx.sleep(-5)])).invoke()).status, "done");
  for (const wrong of ["3d", Number.NaN, Infinity, undefined, new Date()]) {
    await failure(graphOf((ctx) => ctx.sleep(wrong)).invoke(), "invalid_config", /number of milliseconds/);
  }
  await failure(graphOf((ctx) => ctx.sleep(1e15)).invoke(), "invalid_input", /100 years/);
  await failure(graphOf((ctx) => ctx.waitFor("")).invoke(), "invalid_input", /event's name/);
  await failure(graphOf((ctx) => ctx.waitFor("a", { timeout: 1 })).invoke(), "invalid_config", /timeout/);
});

test("a fork does not wake by itself, a move does, and pruning spares a sleeper", async (t) => {
  const [advance, store] = [virtualClock(t), memoryStore()];
  const [graph, other] = [store, memoryStore()].map((store) => graphOf((ctx) => ctx.sleep(DAY), { store }));
  for (const thread of ["t", "moved", "deleted"]) await graph.invoke({}, { thread });
  await graph.fork({ ...on, to: "fork" });
  await other.importThread(await graph.exportThread({ thread: "moved" }));
  await graph.deleteThread({ thread: "deleted" });
  advance(DAY);
  const woken = async (graph) => (await graph.wake()).map(({ thread }) => thread);
  assert.equal((await graph.getState({ thread: "fork" })).reason, "forked");
  assert.equal((await graph.resume({}, { thread: "fork" })).status, "done");
  assert.deepEqual(await graph.pruneThreads({ idleMs: 0, unfinished: true }), ["fork", "moved"]);
  assert.deepEqual([await woken(graph), await woken(other)], [["t"], ["moved"]]);
  await graph.deleteThread(on);
  assert.deepEqual(await keysOf(store), []);
});
