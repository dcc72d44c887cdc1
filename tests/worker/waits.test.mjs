import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { remoteAgent } from "waypost/remote";
import { bundled } from "../support/bundled-worker.mjs";
import { failure, scratch, until } from "../support/common.mjs";
import { fakeServer } from "../support/fake-server.mjs";
import { gate } from "../support/service.mjs";
import { clientOf, killWorkerd, refused, workerFor } from "../support/worker.mjs";

const APP = await bundled("tests/worker/waiting-app.mjs");
const YEAR_MS = 365 * 86_400_000;

/** `doing("sleep 5", "say a")` is the input with those two steps. */
const doing = (...steps) => ({ steps: steps.map((step) => step.split(" ").map((word) => Number(word) || word)) });

async function appFor(t, worker = {}) {
  const [held, storage] = [gate((x) => x.tool === "read"), scratch()];
  const server = await fakeServer(t, held);
  const config = { mcpServers: { s: { url: server.url } }, worker: { limits: { requestsPerMinute: 1e6 }, ...worker } };
  const app = { server, held };
  app.start = async (vars = {}) => {
    await app.worker?.close().catch(() => {});
    app.worker = await workerFor(t, config, vars, { more: APP, storage });
    app.as = (token, more) => remoteAgent({ url: app.worker.origin, token, graph: "flow", reconnectMs: 0, ...more });
    Object.assign(app, { ann: app.as("ann") }, clientOf(app.worker.origin, "ann"));
  };
  app.logs = (thread, ...log) =>
    until(async () => JSON.stringify((await app.ann.getState({ thread })).state.log) === JSON.stringify(log));
  await app.start();
  return app;
}

test("waits in the Worker", { concurrency: true }, async (t) => {
  const { ann, as, api, json, logs } = await appFor(t);
  await Promise.all([
    t.test("an alarm ends a sleep, and a timeout", async () => {
      const { interrupts } = await ann.invoke(doing("sleep 3000", "wait paid 500", "say done"), { thread: "alarm" });
      assert.equal(interrupts[0].kind, "timer");
      await logs("alarm", "timeout", "done");
    }),

    t.test("the list says what a thread waits for, and nobody is asked about it", async () => {
      const bob = as("bob");
      const { interrupts } = await bob.invoke(doing(`wait paid ${99 * YEAR_MS}`), { thread: "t" });
      assert.deepEqual((await bob.listThreads())[0].waiting, { events: ["paid"], until: interrupts[0].until });
      assert.deepEqual(await bob.listInterrupts(), []);
    }),

    t.test("events come early, once and in order, over HTTP and waypost/remote", async () => {
      const [on, key] = [{ thread: "events" }, { "idempotency-key": "k" }];
      assert.deepEqual(await json("threads/events/send/n", { n: 1 }, key), { duplicate: false });
      await failure(ann.getState(on), "unknown_thread");
      await ann.invoke(doing("wait n", "wait n", "wait a/b"), on);
      assert.deepEqual(await json("threads/events/send/n", { n: 1, attempt: 2 }, key), { duplicate: true });
      assert.equal((await api("threads/events/send/n", "2", { prefer: "respond-async" })).status, 202);
      await until(async () => (await ann.getState(on)).waiting?.events[0] === "a/b");
      assert.deepEqual((await ann.send("a/b", "three", on)).run.state.log, [{ n: 1 }, 2, "three"]);
      await refused(api("threads/events/send/n", "{"), 400, "invalid_input", /not JSON/);
      await failure(as("bob", { user: "ann" }).send("n", 1, on), "forbidden");
    }),

    t.test("authorize is told of an event's name, and of a schedule", async () => {
      const [guest, on] = [as("guest"), { thread: "t" }];
      await failure(guest.send("paid", 1, on), "forbidden");
      await failure(guest.schedule({ cron: "@daily" }, on), "forbidden");
      await guest.send("other", 1, on);
      assert.equal((await guest.invoke(doing("wait other", "wait paid"), on)).interrupts[0].name, "paid");
    }),

    t.test("a failure of the run is no failure of the event", async () => {
      await ann.invoke(doing("wait n", "fail"), { thread: "fails" });
      assert.equal((await ann.send("n", 1, { thread: "fails" })).run.error.code, "node_failed");
    }),

    t.test("schedules run with the context that the app gave, and are listed and removed", async () => {
      const on = { thread: "schedules", context: { who: "forged" } };
      const yearly = await ann.schedule({ cron: "0 9 1 1 *", timezone: "Asia/Tokyo", input: doing("say yearly") }, on);
      assert.match(new Date(yearly.next).toISOString(), /-01-01T00:00:00/);
      await ann.schedule({ at: new Date(Date.now() + 500), input: doing("say") }, on);
      await logs(on.thread, "ann");
      delete on.context;
      assert.deepEqual(await ann.schedules(on), [yearly]);
      assert.deepEqual([await ann.unschedule(yearly.id, on), await ann.unschedule(yearly.id, on)], [true, false]);
      await refused(
        api("threads/bad/schedules", { graph: "flow", cron: "0 0 30 2 *" }),
        400,
        "invalid_input",
        /no next/,
      );
      await failure(ann.schedule({ cron: "@daily", timezone: "Mars" }, { thread: "bad" }), "invalid_input", /zone/);
      await failure(ann.getState({ thread: "bad" }), "unknown_thread");
      await failure(as("ann", { graph: "other" }).schedule({ cron: "@daily" }, on), "thread_mismatch");
    }),

    t.test("erasing a user takes their schedules and early events", async () => {
      const cy = as("cy");
      await cy.schedule({ cron: "@yearly" }, { thread: "a" });
      await cy.send("n", "old", { thread: "b" });
      await cy.eraseUser();
      assert.deepEqual(await cy.schedules({ thread: "a" }), []);
      assert.equal((await cy.invoke(doing("wait n"), { thread: "b" })).status, "interrupted");
    }),

    t.test("input behind a question stays queued, and runs after the answer", async () => {
      const on = { thread: "held" };
      const { interrupts } = await ann.invoke(doing("ask"), on);
      const held = await ann.invoke(doing("say a"), { ...on, ifBusy: "queue" });
      assert.deepEqual([held.status, held.queued, held.interrupts], ["interrupted", 1, interrupts]);
      assert.equal((await json("threads/held/runs", { input: doing("say b"), ifBusy: "queue" })).queued, 2);
      await ann.resume({ [interrupts[0].id]: "yes" }, on);
      await logs("held", "yes", "a", "b");
    }),
  ]);
});

describe("a busy thread in the Worker", () => {
  const on = { thread: "t" };
  async function busyFor(t) {
    const app = await appFor(t);
    const running = app.ann.invoke(doing("call read", "say first"), { ...on, detach: true });
    running.catch(() => {});
    await until(() => app.held.held.length === 1);
    const hasQueued = (count) => until(async () => (await app.ann.getState(on)).queued === count);
    return { app, running, hasQueued };
  }

  test("queued inputs run in order, once for each key, and an abort withdraws only its own", async (t) => {
    const [{ app, running, hasQueued }, leaving] = [await busyFor(t), new AbortController()];
    const queue = (said, more) => app.ann.invoke(doing(`say ${said}`), { ...on, ifBusy: "queue", ...more });
    await failure(app.ann.invoke(doing("say no"), on), "thread_busy");
    const twice = [1, 2].map(() => queue("a", { idempotencyKey: "a" }));
    await hasQueued(1);
    const left = failure(queue("left", { signal: leaving.signal }), "aborted");
    await hasQueued(2);
    const events = Array.fromAsync(app.ann.stream(doing("say b"), { ...on, ifBusy: "queue" }));
    await hasQueued(3);
    leaving.abort();
    await left;
    app.held.open();
    assert.deepEqual((await running).state.log, ["first"]);
    for (const run of await Promise.all(twice)) assert.deepEqual(run.state.log, ["first", "a"]);
    assert.deepEqual((await events).at(-1).state.log, ["first", "a", "b"]);
    assert.deepEqual((await queue("a", { idempotencyKey: "a" })).state.log, ["first", "a"]);
  });

  test("a replacement stops the run", async (t) => {
    const { app, running } = await busyFor(t);
    assert.deepEqual((await app.ann.invoke(doing("say a"), { ...on, ifBusy: "replace" })).state.log, ["a"]);
    await failure(running, "aborted");
  });

  test("an event, a queue and a sleep outlive a kill", async (t) => {
    const { app } = await busyFor(t);
    await app.ann.send("n", "sent", on);
    await app.ann.start({ input: doing("wait n", "sleep 300", "call write") }, { ...on, ifBusy: "queue" });
    await app.ann.start({ input: doing("say last", "call write") }, { ...on, ifBusy: "queue" });
    killWorkerd();
    app.held.open();
    await app.start();
    // Nothing asks after the thread until its alarms have done all.
    await until(() => app.server.ran.filter((tool) => tool === "write").length === 2);
    await app.logs("t", "first", "sent", "last");
  });
});

test("threadTtlMs spares a thread that waits for a time, and no other", async (t) => {
  const { ann, server } = await appFor(t, { threadTtlMs: 1000 });
  await ann.invoke(doing(`sleep ${YEAR_MS}`), { thread: "sleeps" });
  await ann.schedule({ cron: "@yearly" }, { thread: "scheduled" });
  await ann.invoke(doing("sleep 2500", "call write"), { thread: "wakes" });
  await ann.invoke(doing("wait n"), { thread: "waits" });
  const listed = async () => (await ann.listThreads()).map(({ thread }) => thread).join();
  await until(async () => (await listed()) === "scheduled,sleeps");
  assert.deepEqual(server.ran, ["write"]);
});

test("woken runs keep to runsAtOnce, and all get their turn", async (t) => {
  const { ann, held, server, worker } = await appFor(t, { limits: { runsAtOnce: 1, requestsPerMinute: 1e6 } });
  for (const thread of ["a", "b"]) await ann.invoke(doing("wait n", "call read"), { thread });
  for (const thread of ["a", "b"]) await ann.send("n", 1, { thread, detach: true });
  await until(() => held.held.length === 1 && worker.logs.some((line) => line.includes("rate_limited")));
  held.open();
  await until(() => server.ran.length === 2);
});

test("a thread whose graph has gone stays whole, and goes on when that is back", async (t) => {
  const app = await appFor(t);
  await app.ann.invoke(doing("wait n", "wait n"), { thread: "t" });
  await app.start({ GRAPH: "renamed" });
  assert.deepEqual(await app.ann.send("n", 1, { thread: "t" }), { duplicate: false });
  await until(() => app.worker.logs.some((line) => line.includes("unknown_graph")));
  await app.start();
  assert.deepEqual((await app.ann.send("n", 2, { thread: "t" })).run.state.log, [1, 2]);
});
