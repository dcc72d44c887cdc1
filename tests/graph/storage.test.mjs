import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { memoryStore, START, StateGraph } from "waypost";
import { sqliteStore } from "waypost/node";
import { fixtureGraph } from "../fixtures/graph.mjs";
import { hubFor, scratch, seeded } from "../support/common.mjs";
import { fakeServer, text } from "../support/fake-server.mjs";
import { file } from "../support/programs.mjs";

const on = { thread: "t" };
const message = (role) => ({ role, content: "x".repeat(200) });

/** Bytes in the store after a user and a node have exchanged `count` messages, `turn` messages to a run. */
async function bytesFor(count, turn) {
  const store = memoryStore();
  const graph = new StateGraph({ messages: "messages" })
    .addNode("reply", () => ({ messages: [message("assistant")] }))
    .addEdge(START, "reply")
    .compile({ store });
  const input = { messages: Array(turn - 1).fill(message("user")) };
  for (let stored = turn; stored <= count; stored += turn) {
    assert.equal((await graph.invoke(input, on)).state.messages.length, stored);
  }
  return (await store.list("")).reduce((sum, [key, value]) => sum + key.length + value.length, 0);
}

test("1,000 messages take under 1 MB, and 10,000 under eleven times that", async (t) => {
  const [oneByOne, thousand, tenThousand] = [
    await bytesFor(1000, 2),
    await bytesFor(1000, 100),
    await bytesFor(10_000, 100),
  ];
  t.diagnostic(`bytes: ${oneByOne} in turns of 2; ${thousand} and ${tenThousand} in turns of 100`);
  assert.ok(oneByOne <= 1_000_000 && tenThousand <= 11 * thousand);
});

test("a 5 MB value is stored in pieces and read back whole", async () => {
  const [path, value] = [join(scratch(), "big.db"), "é🦀ab".repeat(660_000)];
  const open = () =>
    new StateGraph({ value: "replace" })
      .addNode("a", () => ({ value }))
      .addEdge(START, "a")
      .compile({ store: sqliteStore(path) });
  await open().invoke({}, on);
  assert.ok((await open().getState(on)).state.value === value);
  assert.ok((await sqliteStore(path).list("")).every(([, piece]) => Buffer.byteLength(piece) < 1_000_000));
});

test("a thread stored in format 1 opens, and is finished with nothing repeated", async (t) => {
  const [store, server] = [memoryStore(), await fakeServer(t)];
  await store.commit({ put: JSON.parse(readFileSync(file("tests/fixtures/thread-format-1.json"))) });
  const graph = fixtureGraph({ store, hub: await hubFor(t, server.url) }, () => assert.fail("a step ran again"));
  const { interrupts, state } = await graph.getState(on);
  assert.deepEqual(
    [interrupts.map(({ kind }) => kind), state],
    [["input", "outcome_unknown"], { log: ["start", "edit"], most: 7, big: 2n ** 60n }],
  );
  const answers = { [interrupts[0].id]: "yes", [interrupts[1].id]: { action: "result", result: text("it ran") } };
  const { status, state: final } = await graph.resume(answers, on);
  assert.deepEqual([status, final.log], ["done", ["start", "edit", "stepped", 'write {"n":1}', "yes", "it ran"]]);
  assert.equal(server.count("tools/call"), 0);
});

test("one more turn reads no log, unless another process has changed the thread", async () => {
  const disk = memoryStore();
  let lists = 0;
  const open = () => {
    const store = { ...disk, list: (...args) => ++lists && disk.list(...args) };
    return new StateGraph({ log: "append" })
      .addNode("count", ({ log }) => ({ log: [log.length] }))
      .addEdge(START, "count")
      .compile({ store });
  };
  const [here, there] = [open(), open()];
  const turn = async (graph) => [(await graph.invoke({}, on)).state.log.join(""), lists];
  assert.deepEqual(
    [await turn(here), await turn(here), await turn(there), await turn(here), await turn(here)],
    [
      ["0", 0],
      ["01", 0],
      ["012", 1],
      ["0123", 2],
      ["01234", 2],
    ],
  );
  await there.deleteThread(on);
  assert.equal((await turn(here))[0], "0");
});

test("the memory store lists as a sorted list would, while thousands of keys come and go", async () => {
  const [store, keys] = [memoryStore(), new Set()];
  const random = seeded();
  for (let round = 0; round < 200; round++) {
    const put = Array.from({ length: 200 }, () => [`${random(4)}/${random(5000)}`, ""]);
    for (const [key] of put) keys.add(key);
    const doomed = random(10) === 0 ? `${random(4)}/` : `${random(4)}/${random(50)}`;
    const removed = [...keys].filter((key) => key.startsWith(doomed) && keys.delete(key));
    await store.commit({ put });
    await store.commit({ delete: removed });
    const [prefix, after, limit] = [["", "1/", "2/3"][random(3)], `${random(3)}/${random(5000)}`, 1 + random(2000)];
    const expected = [...keys]
      .filter((key) => key.startsWith(prefix) && key > after)
      .sort()
      .slice(0, limit);
    assert.deepEqual(
      (await store.list(prefix, { after, limit })).map(([key]) => key),
      expected,
    );
  }
});
