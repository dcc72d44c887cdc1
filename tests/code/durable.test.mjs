// A script in mid-write meets a pause, an abort, a timeout, a second caller and changed code. Crashes are in `crash.test.mjs`.

import assert from "node:assert/strict";
import { test } from "node:test";
import { createAgent, memoryStore } from "waypost";
import { codeMode } from "waypost/code";
import { fakeModel } from "waypost/testing";
import { ACCEPT, MODERN, text, upstreamFor } from "../gateway/support.mjs";
import { connected, failure, hubFor, never, until } from "../support/common.mjs";
import { formOf } from "../support/dual-era.mjs";
import { callbackOf, protectedServer } from "../support/fake-provider.mjs";
import { APPROVE, answering, on, READS, reportOf, running, scriptFor } from "./support.mjs";

const WRITES = { destructiveHint: false };
const asked = ({ interrupts }) => interrupts.map(({ kind, tool }) => `${kind} ${tool}`);

test("after a pause, the clock, chance and the winner of a race are as they were", async (t) => {
  const slow = Promise.withResolvers();
  const tools = {
    slow: { annotations: READS, run: () => slow.promise },
    write: { annotations: WRITES, run: (args) => slow.resolve("slow") ?? args },
  };
  const code = `const winner = await Promise.race([tools.s__slow(), tools.s__read()]);
    const facts = { winner, at: Date.now(), luck: Math.random(), zone: new Date().getTimezoneOffset() };
    await tools.s__write(facts);
    await tools.s__wipe(facts);
    return [facts, Date.now() - facts.at];`;
  t.mock.timers.enable({ apis: ["Date"], now: 1e12 });
  const { agent, again, sent } = await scriptFor(t, code, { shop: { tools } });
  const paused = await agent.invoke("Go.", on);
  assert.deepEqual([asked(paused), paused.interrupts[0].toolCallId], [["approval s__wipe"], "run_code"]);
  t.mock.timers.setTime(1e12 + 5000);
  const [facts, later] = JSON.parse(reportOf(await answering(again(), paused, APPROVE)));
  assert.deepEqual([facts.winner, facts.at, facts.zone, later], ["read {}", 1e12, 0, 5000]);
  assert.deepEqual(sent().slice(2), [`write ${JSON.stringify(facts)}`, `wipe ${JSON.stringify(facts)}`]);
});

test("calls side by side are asked about together, and each is approved, edited or refused", async (t) => {
  const code = "return Promise.all([1, 2, 3].map((n) => tools.s__wipe({ n }).catch((error) => error.code)))";
  const { agent, sent } = await scriptFor(t, code);
  const [a, b, c] = (await agent.invoke("Go.", on)).interrupts.map(({ id }) => id);
  assert.equal((await agent.resume({ [c]: { approved: true, arguments: { n: 9 } } }, on)).interrupts.length, 2);
  const answers = { [a]: APPROVE, [b]: { approved: false } };
  const both = await Promise.allSettled([agent.resume(answers, on), agent.resume(answers, on)]);
  const [done] = both.flatMap(({ value }) => value ?? []);
  assert.deepEqual(JSON.parse(reportOf(done)), ['wipe {"n":1}', "approval_refused", 'wipe {"n":9}']);
  assert.deepEqual(sent(), ['wipe {"n":9}', 'wipe {"n":1}']);
});

const RETRYING = "for (;;) try { return await tools.s__pay({}); } catch {}";

for (const [answer, expected] of [
  [{ action: "result", result: text("paid") }, /^paid$/],
  [{ action: "fail" }, /failed\. "s__pay" may or may not have run.*\n- s__pay \{\} may or may not have taken effect$/s],
]) {
  test(`a write that times out pauses a script that would try again, and is settled by ${answer.action}`, async (t) => {
    const shop = { tools: { pay: { annotations: WRITES, run: never } }, server: { tools: { pay: { timeoutMs: 50 } } } };
    const { agent, sent } = await scriptFor(t, RETRYING, { shop });
    const paused = await agent.invoke("Go.", on);
    assert.deepEqual(asked(paused), ["outcome_unknown s__pay"]);
    assert.match(reportOf(await answering(agent, paused, answer)), expected);
    assert.deepEqual(sent(), ["pay {}"]);
  });
}

test("an abort in mid-write leaves a question, even for the loser of a race", async (t) => {
  const shop = { tools: { pay: { annotations: WRITES, run: never } } };
  const { agent, sent } = await scriptFor(t, "return Promise.race([tools.s__pay(), tools.s__read()])", { shop });
  const stop = new AbortController();
  const run = failure(agent.invoke("Go.", { ...on, signal: stop.signal }), "aborted");
  await until(() => sent().length === 2);
  stop.abort();
  await run;
  assert.deepEqual(asked(await agent.resume({}, on)), ["outcome_unknown s__pay"]);
  assert.equal(sent().filter((call) => call === "pay {}").length, 1);
});

test("a write whose result a hook withholds ends the script", async (t) => {
  const shop = { tools: { pay: { annotations: WRITES, run: () => "paid" } } };
  const afterCall = ({ tool }) => (tool === "s__pay" ? Promise.reject(new Error("No.")) : undefined);
  const { agent, sent } = await scriptFor(t, RETRYING, { shop, middleware: [{ afterCall }] });
  assert.match(reportOf(await agent.invoke("Go.", on)), /failed\. "s__pay" ran, and must not be repeated/);
  assert.deepEqual(sent(), ["pay {}"]);
});

test("a replay that diverges sends nothing, and its model is told of the writes", async (t) => {
  const code = "await tools.s__write({ n: 1 }); await tools.s__wipe({ n: 2 })";
  const { agent, again, sent } = await scriptFor(t, code);
  const paused = await agent.invoke("Go.", on);
  // As another release of the engine might, this one computes something else.
  const sandbox = codeMode();
  const changed = { "~load": (code, seed) => sandbox["~load"](code.replace("n: 2", "n: 3"), seed) };
  const report = reportOf(await answering(again({ code: changed }), paused, APPROVE));
  assert.match(report, /did not make the same calls as before.*\n- s__write \{"n":1\} took effect/s);
  assert.deepEqual(sent(), ['write {"n":1}']);
});

test("an agent that has lost its code mode tells its model of a paused script's writes", async (t) => {
  const { agent, again, sent } = await scriptFor(t, "await tools.s__write({ n: 1 }); await tools.s__wipe()");
  const report = reportOf(await answering(again({ code: false }), await agent.invoke("Go.", on), APPROVE));
  assert.match(report, /unknown_tool.*must not be repeated: s__write \{"n":1\}/);
  assert.deepEqual(sent(), ['write {"n":1}']);
});

test("an error that the script has seen stays an error after the task fails", async (t) => {
  const code = `const first = await tools.s__write({ n: 1 }).catch(() => "refused");
    return [first, await tools.s__read({ first })];`;
  const beforeCall = ({ tool }) => {
    if (tool === "s__write") throw new Error("Not now.");
    if (tool === "s__read") return { argumnets: {} };
  };
  const { agent, again, sent } = await scriptFor(t, code, { middleware: [{ beforeCall }] });
  await failure(agent.invoke("Go.", on), "hook_failed");
  assert.equal(JSON.parse(reportOf(await again({ middleware: [] }).resume({}, on)))[0], "refused");
  assert.deepEqual(sent(), ['read {"first":"refused"}']);
});

test("a local tool runs alone, so another call's question does not cut it short", async (t) => {
  const log = [];
  const run = async ({ n }, ctx) => {
    await ctx.call("s__write", { n });
    log.push(`${n}: ${await ctx.interrupt(`Sure of ${n}?`)}`);
    return n;
  };
  const code =
    "return Promise.all([tools.own({ n: 1 }), tools.s__write({ n: 1 }), tools.s__wipe(), tools.own({ n: 2 })])";
  const { agent, sent } = await scriptFor(t, code, { tools: { own: { run } } });
  const kinds = [];
  let latest = await agent.invoke("Go.", on);
  while (latest.status === "interrupted") {
    kinds.push(latest.interrupts.map(({ kind }) => kind).join());
    latest = await answering(agent, latest, kinds.at(-1) === "input" ? "yes" : APPROVE);
  }
  assert.deepEqual(
    [kinds, log],
    [
      ["input", "approval", "input"],
      ["1: yes", "2: yes"],
    ],
  );
  assert.deepEqual(sent(), ['write {"n":1}', 'write {"n":1}', "wipe {}", 'write {"n":2}']);
});

test("a script pauses for a server's question", async (t) => {
  const form = { q: formOf("Name?", { name: { type: "string" } }) };
  const tools = {
    greet: { annotations: WRITES, run: async (_, { ask }) => text((await ask(form, "s")).q.content.name) },
  };
  const hub = await hubFor(t, (await upstreamFor(t, MODERN, { tools })).config);
  const model = fakeModel([running("return 'Hello, ' + await tools.s__greet()"), "Done."]);
  const agent = createAgent({ hub, model, code: codeMode() });
  const paused = await agent.invoke("Go.", on);
  assert.deepEqual(asked(paused), ["elicitation s__greet"]);
  assert.equal(reportOf(await answering(agent, paused, { ...ACCEPT, content: { name: "Ann" } })), "Hello, Ann");
});

test("a script pauses for a login, and goes on in another hub", async (t) => {
  const [server, store] = [await protectedServer(t), memoryStore()];
  const model = fakeModel([running("return tools.s__read({})"), "Done."]);
  const open = () =>
    connected(t, { mcpServers: { s: { url: server.url } } }, { store, redirectUrl: "http://localhost/back" });
  const paused = await createAgent({ hub: await open(), model, code: codeMode() }).invoke("Go.", on);
  assert.deepEqual(asked(paused), ["login s__read"]);
  const hub = await open();
  await hub.finishLogin(await callbackOf(await hub.login("s")));
  const done = await answering(createAgent({ hub, model, code: codeMode() }), paused, {});
  assert.deepEqual([done.status, done.state.messages.at(-2).isError ?? false], ["done", false]);
});
