// A chat's write in flight, when its process dies, or another process has the run.

import assert from "node:assert/strict";
import { test } from "node:test";
import { createAgent, memoryStore } from "waypost";
import { answering, chatTransport } from "waypost/chat";
import { on } from "../support/agent.mjs";
import { connected, never, until } from "../support/common.mjs";
import { assertReloads, Chat, stored } from "./clients.mjs";

const model = ({ messages }) => (messages.at(-1).role === "user" ? { toolCalls: [{ name: "pay" }] } : "Done.");

/** An agent in a process of its own, over `shared`. After `die`, nothing of it reaches the store. */
async function processOn(t, shared, run, options) {
  let isDead = false;
  const through = (name) => [name, (...given) => (isDead ? Promise.reject(new Error("dead")) : shared[name](...given))];
  const store = Object.fromEntries(["get", "list", "commit"].map(through));
  const hub = await connected(t, { mcpServers: {} }, { store });
  const agent = createAgent({ hub, model, tools: { pay: { run } }, ...options });
  const tab = async () =>
    new Chat({ transport: chatTransport(agent, { onError() {} }), messages: await stored(agent).catch(() => []) });
  return { agent, tab, die: () => (isDead = true) };
}

test("after a crash, a reload asks about the write, which no new message can get round", async (t) => {
  const [shared, paid] = [memoryStore(), []];
  const first = await processOn(t, shared, () => paid.push("first") && never(), { leaseMs: 1000 });
  const second = await processOn(t, shared, () => paid.push("second"));
  (await first.tab()).say("Pay.");
  await until(() => paid.length === 1);
  first.die();
  await until(async () => (await second.agent.getState(on)).status === "crashed");

  const chat = await second.tab();
  await chat.resumeStream();
  const [doubt] = chat.interrupts;
  assert.deepEqual([doubt.kind, "cause" in doubt], ["outcome_unknown", false]);
  const other = await second.tab();
  await other.regenerate();
  assert.equal(other.error.message, "Please answer the open question first.");
  await chat.sendMessage(
    undefined,
    answering(doubt, { action: "result", result: { content: [{ type: "text", text: "ok" }] } }),
  );
  assert.deepEqual([chat.lines[1], paid], ["tool-pay({}) output-available | Done.", ["first"]]);
});

for (const [how, goOn] of Object.entries({
  "a new message": (chat) => chat.say("Again."),
  regenerate: (chat) => chat.regenerate(),
})) {
  test(`after Stop in mid-write and ${how}, a tool that needs no approval needs one, for that turn`, async (t) => {
    let calls = 0;
    const { tab } = await processOn(t, memoryStore(), () => (++calls === 1 ? never() : "paid"));
    const chat = await tab();
    chat.say("Pay.");
    await until(() => calls === 1);
    await chat.stop();
    await goOn(chat);
    assert.deepEqual([chat.interrupts.map(({ kind }) => kind), calls], [["approval"], 1]);
    await chat.approve(true);
    await chat.say("And another.");
    assert.deepEqual([chat.interrupts, calls], [[], 3]);
  });
}

test("a run in another process is followed by its steps", async (t) => {
  const [shared, finish] = [memoryStore(), Promise.withResolvers()];
  const [first, second] = [await processOn(t, shared, () => finish.promise), await processOn(t, shared, assert.fail)];
  const sent = (await first.tab()).say("Pay.");
  await until(async () => (await second.tab()).messages.length === 2);
  const chat = await second.tab();
  const resumed = chat.resumeStream();
  await until(() => chat.status === "streaming");
  finish.resolve("paid");
  await Promise.all([sent, resumed]);
  assert.equal(chat.lines[1], "tool-pay({}) output-available | Done.");
  await assertReloads(chat, second.agent);
});

test("a message from another process lets a write in flight end, and is then answered", async (t) => {
  const [shared, finish, paid] = [memoryStore(), Promise.withResolvers(), []];
  const first = await processOn(t, shared, () => paid.push(1) && finish.promise, { leaseMs: 1000 });
  const second = await processOn(t, shared, assert.fail, { model: () => "Noted." });
  (await first.tab()).say("Pay.");
  await until(() => paid.length === 1);
  const sent = (await second.tab()).say("Wait!");
  await until(async () => (await second.agent.getState(on)).queued);
  finish.resolve("paid");
  await sent;
  const { lines } = await second.tab();
  assert.match(lines[1], /^tool-pay\({}\) output-available/);
  assert.deepEqual([lines.slice(2), paid], [["Wait!", "Noted."], [1]]);
});

test("a message whose request is held up until its twin has run begins no second turn", async (t) => {
  const paid = [];
  const { agent, tab } = await processOn(t, memoryStore(), () => paid.push(1));
  const [reached, held] = [Promise.withResolvers(), Promise.withResolvers()];
  const context = () => reached.resolve() ?? held.promise;
  const message = { id: "m", role: "user", parts: [{ type: "text", text: "Pay." }] };
  const slow = new Chat({ transport: chatTransport(agent, { context }) });
  const sent = slow.sendMessage(message);
  await reached.promise;
  await (await tab()).sendMessage(message);
  held.resolve({});
  await sent;
  assert.deepEqual(paid, [1]);
  await assertReloads(slow, agent);
});
