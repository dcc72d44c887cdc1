// What a warm object reads from its storage.

import assert from "node:assert/strict";
import { test } from "node:test";
import { scratch, until } from "../support/common.mjs";
import { CHAT, longThread } from "../support/long-thread.mjs";
import { file } from "../support/programs.mjs";
import { gate, serviceFor } from "../support/service.mjs";
import { clientOf, eventsIn, issuerFor, refused, workerFor } from "../support/worker.mjs";

const COUNTING = { wrapper: file("tests/worker/counting.mjs") };

/** The keys from which threads and their list have been read since the last call. A user's other records are not. */
async function readsOf({ origin }) {
  const keys = await (await fetch(`${origin}/reads`)).json();
  return keys.filter((key) => !/^(user|running)\//.test(key));
}

test("a warm object reads nothing again, whatever it is asked", async (t) => {
  const { held, on, open } = gate((x) => x.tool === "write");
  const service = await serviceFor(t, { server: { on }, options: COUNTING });
  const { api, json } = service;
  const follow = (id) => eventsIn(api("threads/t/events", undefined, { "last-event-id": id }));
  await json("threads/t/runs", { input: "read" });
  await json("threads");
  assert.notDeepEqual(await readsOf(service), []);

  const turn = () => json("threads/t/runs", { input: "read write" }, { "idempotency-key": "k" });
  const [{ id }] = (await turn()).interrupts;
  assert.equal((await json("threads/t")).status, "interrupted");
  await refused(api("threads/t/runs", { input: "read" }), 409, "thread_interrupted");
  const resumed = json("threads/t/runs", { resume: { [id]: { approved: true } } });
  await until(() => held.length);
  const during = await json("threads/t");
  assert.deepEqual([during.status, during.next, during.state.messages.length], ["running", ["tools"], 8]);
  const events = [];
  for await (const event of follow("3")) if (events.push(event)) open();
  assert.deepEqual(events.at(-1).state, (await resumed).state);
  assert.equal((await turn()).status, "interrupted");
  const body = { threadId: "t", runId: "1", messages: [{ id: "1", role: "user", content: "read" }] };
  assert.equal((await Array.fromAsync(eventsIn(api("ag-ui", body)))).at(-1).type, "RUN_FINISHED");
  assert.equal((await json("threads/t/history"))[0].state.messages.length, 14);
  assert.match(await (await api("threads/t/log?keep")).text(), /"type":"export"/);
  assert.equal((await json("threads")).threads[0].status, "done");
  assert.deepEqual(await readsOf(service), []);
});

test("threads of one name are never mixed: not two users', nor a deleted one with its successor", async (t) => {
  const { jwt, sign } = await issuerFor(t);
  const worker = await workerFor(t, { mcpServers: {}, graphs: { chat: CHAT }, worker: { jwt } });
  const ann = clientOf(worker.origin, await sign({ sub: "ann" }));
  const say = async ({ json }, content) => {
    const { state } = await json("threads/t/runs", { graph: "chat", input: { messages: { role: "user", content } } });
    assert.deepEqual((await json("threads/t")).state, state);
    return state.messages.map((message) => message.content).join("");
  };
  const said = [await say(worker, "a"), await say(ann, "a"), await say(worker, "b"), await say(ann, "c")];
  await worker.api("DELETE threads/t");
  assert.deepEqual([...said, await say(worker, "d"), await say(ann, "e")], ["a", "a", "ab", "ac", "d", "ace"]);
});

test("a thread too large to be copied is still not read again for a turn, its state or a follower", async (t) => {
  const config = { mcpServers: {}, graphs: { chat: { ...CHAT, state: { text: "replace" } } } };
  const worker = await workerFor(t, config, undefined, COUNTING);
  const turn = (thread, text) => worker.json(`threads/${thread}/runs`, { graph: "chat", input: { text } });
  for (let number = 0; number < 20; number++) await turn("large", String(number).padEnd(1 << 20, "x"));
  await turn("small", "a");
  await readsOf(worker);

  assert.equal((await turn("large", "b")).state.text, "b");
  assert.equal((await worker.json("threads/large")).state.text, "b");
  const rest = await worker.api("threads/large/events", undefined, { "last-event-id": "1000000" });
  assert.deepEqual(await Array.fromAsync(eventsIn(rest)), []);
  assert.deepEqual(
    (await readsOf(worker)).filter((key) => key.startsWith("log/")),
    [],
  );
  assert.equal((await worker.json("threads/large/history?limit=3"))[2].state.text.slice(0, 3), "19x");
});

test("threads that have had to make room for others are read again, and are whole", async (t) => {
  const worker = await workerFor(t, { mcpServers: {}, graphs: { chat: CHAT } }, undefined, COUNTING);
  const [log, names] = [await longThread(6, 500_000), [..."abcdefg"]];
  for (const name of names) await (await worker.api(`PUT threads/${name}/log`, log)).arrayBuffer();
  await readsOf(worker);
  for (const name of names) {
    const { state } = await worker.json(`threads/${name}/runs`, { input: { messages: { role: "user", name } } });
    assert.deepEqual([state.messages.length, state.messages.at(-1).name], [7, name]);
  }
  assert.notDeepEqual(await readsOf(worker), []);
});

test("a cold object reads only the end of a long log, until its history is asked for", async (t) => {
  const [config, storage] = [{ mcpServers: {}, graphs: { chat: { ...CHAT, state: { count: "sum" } } } }, scratch()];
  const turn = async ({ json }) => (await json("threads/t/runs", { graph: "chat", input: { count: 1 } })).state.count;
  const first = await workerFor(t, config, undefined, { storage });
  for (let number = 0; number < 200; number++) await turn(first);
  await first.close();

  const cold = await workerFor(t, config, undefined, { ...COUNTING, storage });
  assert.equal(await turn(cold), 201);
  // Its 400 segments or more would take 50 pages.
  const pages = (await readsOf(cold)).length;
  assert.ok(pages < 25, `${pages} pages`);
  assert.equal(await turn(cold), 202);
  assert.deepEqual(await readsOf(cold), []);

  const countAt = async (step) => (await cold.json(`threads/t/history?limit=1&before=${step}`))[0].state.count;
  assert.equal(await countAt(2), 1);
  assert.ok((await readsOf(cold)).length >= 50);
  assert.deepEqual([await turn(cold), await countAt(1_000_000)], [203, 203]);
  assert.deepEqual(await readsOf(cold), []);
});
