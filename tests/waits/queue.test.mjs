import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { memoryStore } from "waypost";
import { agentFor, answering, calling, resultsOf, shopFor } from "../programs/support.mjs";
import { failure, never, until } from "../support/common.mjs";
import { DAY, elsewhere, graphOf, keysOf, on, virtualClock } from "./support.mjs";

const [QUEUE, REPLACE] = ["queue", "replace"].map((ifBusy) => ({ ...on, ifBusy }));

/** A graph that gives what was `said`. It waits for `open` at "slow", and asks a person at "ask". */
function echoFor(options) {
  const [store, held, began] = [memoryStore(), Promise.withResolvers(), []];
  async function node(ctx, { said }) {
    began.push(said);
    if (said === "slow") await held.promise;
    if (said === "ask") await ctx.interrupt();
    if (said === "fail") assert.fail("it failed");
    return said;
  }
  const another = (own = elsewhere(store)) => graphOf(node, { store: own, ...options });
  const graph = another(store);
  const hasQueued = (count) => until(async () => (await graph.getState(on).catch(() => {}))?.queued === count);
  async function beBusy(on_ = graph) {
    const running = on_.invoke({ said: "slow" }, on);
    running.catch(() => {});
    await until(() => began.length > 0);
    return { running };
  }
  return { store, graph, another, began, open: held.resolve, hasQueued, beBusy };
}

describe("ifBusy", { concurrency: true }, () => {
  test("the default refuses, and queued inputs run in the order of their calls", async () => {
    const { graph, open, hasQueued, store } = echoFor();
    const first = graph.invoke({ said: "slow" }, on);
    const queued = ["a", "fail", "c"].map((said) => graph.invoke({ said }, QUEUE).catch((error) => error.code));
    await hasQueued(3);
    await failure(graph.invoke({}, on), "thread_busy");
    await failure(graph.invoke({ wrong: 1 }, QUEUE), "invalid_update");
    await failure(graph.invoke({}, { ...on, ifBusy: "wait" }), "invalid_config", /"queue"/);
    open();
    const [a, failed, c] = await Promise.all(queued);
    assert.deepEqual([(await first).state.log, a.state.log], [["slow"], ["slow", "a"]]);
    assert.deepEqual([failed, c.state.log], ["node_failed", ["slow", "a", "c"]]);
    assert.deepEqual([await keysOf(store, "mail/"), await keysOf(store, "due/")], [[], []]);
  });

  test("a caller in another process streams its own run, with its own context", async () => {
    const { another, open, hasQueued, beBusy } = echoFor();
    await beBusy();
    const events = Array.fromAsync(another().stream({ said: "a" }, QUEUE));
    await hasQueued(1);
    const last = another().invoke({ said: "b" }, QUEUE);
    await hasQueued(2);
    open();
    assert.deepEqual(
      (await events).map(({ type }) => type),
      ["node_start", "update", "values", "end"],
    );
    assert.deepEqual((await last).state.log, ["slow", "a", "b"]);
  });

  test("input whose caller has died runs all the same, and one who comes back has its result", async () => {
    const { store, graph, another, open, hasQueued, beBusy } = echoFor();
    await beBusy();
    let stall;
    const stalling = another({ ...store, get: (key) => Promise.resolve(stall?.promise).then(() => store.get(key)) });
    const queued = stalling.invoke({ said: "a" }, QUEUE);
    await hasQueued(1);
    stall = Promise.withResolvers();
    open();
    await until(async () => (await graph.getState(on)).state.log?.length === 2);
    await graph.invoke({ said: "b" }, QUEUE);
    stall.resolve();
    assert.deepEqual((await queued).state.log, ["slow", "a"]);
  });

  test("aborting takes the input out of the queue, and leaves the run alone", async () => {
    const [{ graph, open, hasQueued, beBusy }, leaving] = [echoFor(), new AbortController()];
    const { running } = await beBusy();
    const queued = graph.invoke({ said: "a" }, { ...QUEUE, signal: leaving.signal });
    await hasQueued(1);
    leaving.abort();
    await failure(queued, "aborted");
    open();
    assert.deepEqual([(await running).state.log, await graph.wake()], [["slow"], []]);
  });

  test("behind a question the input stays queued, and runs once that is answered", async () => {
    const { graph } = echoFor();
    const [asked, queued] = await Promise.all([graph.invoke({ said: "ask" }, on), graph.invoke({ said: "a" }, QUEUE)]);
    assert.deepEqual([queued.status, queued.queued, queued.interrupts], ["interrupted", 1, asked.interrupts]);
    const [end, ...others] = await Array.fromAsync(graph.stream({ said: "b" }, QUEUE));
    assert.deepEqual([end.type, end.queued, others], ["end", 2, []]);
    for (let n = 2; n < 100; n++) await graph.invoke({ said: "c" }, QUEUE);
    await failure(graph.invoke({}, QUEUE), "limit_exceeded", /100 queued/);
    assert.deepEqual((await answering(graph, asked, "yes")).state.log, ["ask"]);
    await until(async () => (await graph.getState(on)).state.log.length === 101);
    assert.deepEqual((await graph.getState(on)).state.log.slice(0, 4), ["ask", "a", "b", "c"]);
  });

  for (const where of ["this process", "another process"]) {
    test(`a replacement stops a run in ${where}, and what was queued before it`, async () => {
      const { graph, another, began, hasQueued, beBusy } = echoFor();
      const { running } = await beBusy(where === "this process" ? graph : another());
      const queued = failure(graph.invoke({ said: "a" }, QUEUE), "aborted");
      await hasQueued(1);
      assert.deepEqual((await graph.invoke({ said: "b" }, REPLACE)).state.log, ["b"]);
      await failure(running, "aborted", /replaced/);
      await queued;
      assert.deepEqual(began, ["slow", "b"]);
      assert.match(await graph.exportThread(on), /"said":"a".*"said":"b"/s);
    });
  }

  test("a replacement drops a question, and begins a thread that is free", async () => {
    const { graph } = echoFor();
    assert.equal((await graph.invoke({ said: "ask" }, REPLACE)).status, "interrupted");
    assert.deepEqual((await graph.invoke({ said: "a" }, REPLACE)).state.log, ["a"]);
  });

  test("a replacement lets a write in flight end, and the model has its result", async (t) => {
    const held = Promise.withResolvers();
    const shop = { tools: { write: { annotations: { destructiveHint: false }, run: () => held.promise } } };
    const { agent, sent, requests } = await agentFor(t, [calling("s__write"), "Stopped."], { shop });
    const running = failure(agent.invoke("Pay.", on), "aborted", /replaced by new input$/);
    await until(() => sent().length === 1);
    const replacing = agent.invoke("Stop.", REPLACE);
    await until(async () => (await agent.getState(on)).queued);
    held.resolve("Paid.");
    assert.deepEqual([(await replacing).text, resultsOf(requests[1]), sent().length], ["Stopped.", ["Paid."], 1]);
    await running;
  });

  test("a write that does not end is asked about, and the replacement waits for the answer", async (t) => {
    const shop = { tools: { write: { annotations: { destructiveHint: false }, run: never } } };
    const { agent, sent } = await agentFor(t, [calling("s__write"), "Paid.", "Stopped."], { shop });
    const running = failure(agent.invoke("Pay.", on), "aborted", /may or may not have run/);
    await until(() => sent().length === 1);
    const held = await agent.invoke("Stop.", REPLACE);
    assert.deepEqual([held.status, held.queued, held.interrupts[0].kind], ["interrupted", 1, "outcome_unknown"]);
    await running;
    await answering(agent, held, { action: "result", result: { content: [] } });
    await until(async () => (await agent.getState(on)).text === "Stopped.");
    assert.equal(sent().length, 1);
  });
});

test("after a crash the run that died is finished first, and then the queue in order", async (t) => {
  const advance = virtualClock(t);
  const { store, graph, another, open, hasQueued, beBusy } = echoFor();
  const [dead, dying] = [Promise.withResolvers(), { isDead: false }];
  const unlessDead =
    (method) =>
    (...given) =>
      dying.isDead ? dead.promise : store[method](...given);
  const doomed = another({ get: unlessDead("get"), list: unlessDead("list"), commit: unlessDead("commit") });
  const { running } = await beBusy(doomed);
  const calls = Promise.allSettled([running, ...["a", "b"].map((said) => doomed.invoke({ said }, QUEUE))]);
  await hasQueued(2);
  dying.isDead = true;
  open();
  assert.deepEqual(await graph.wake(), []);
  advance(DAY);
  await failure(graph.invoke({}, on), "thread_busy", /queued input/);
  assert.deepEqual((await graph.wake()).at(-1).state.log, ["slow", "a", "b"]);
  dead.reject(new Error("it is dead"));
  await calls;
});

test("queued input does not drop a run that has died, and a store that fails says what became of it", async (t) => {
  const [advance, { store, graph, another, open, beBusy }] = [virtualClock(t), echoFor()];
  let isDown = false;
  const unlessDown =
    (method) =>
    (...given) =>
      isDown ? assert.fail("it is down") : store[method](...given);
  const failing = another({ ...store, get: unlessDown("get"), commit: unlessDown("commit") });
  const { running } = await beBusy(failing);
  isDown = true;
  open();
  await failure(running, "store_failed");
  advance(DAY);
  assert.deepEqual((await graph.invoke({ said: "a" }, QUEUE)).state.log, ["slow", "a"]);

  const second = echoFor();
  isDown = false;
  await second.beBusy();
  const get = (key) => (isDown ? assert.fail("it is down") : second.store.get(key));
  const queued = second.another({ ...second.store, get }).invoke({ said: "b" }, QUEUE);
  await second.hasQueued(1);
  isDown = true;
  await failure(queued, "store_failed", /still queued/);
  second.open();
  await until(async () => (await second.graph.getState(on)).state.log?.join() === "slow,b");
});

test("closing the hub leaves queued input for the next waker, and says so", async (t) => {
  const [{ hub }, { graph, store, open, hasQueued, beBusy }] = [await shopFor(t), echoFor()];
  await beBusy();
  const queued = failure(graphOf(never, { hub, store }).invoke({ said: "a" }, QUEUE), "hub_closed", /still queued/);
  await hasQueued(1);
  await hub.close();
  assert.deepEqual((await queued).data, { queued: true });
  open();
  await until(async () => (await graph.getState(on)).state.log?.join() === "slow,a");
});
