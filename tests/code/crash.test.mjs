// Seeded scripts, killed at each boundary. A script runs once, and what a kill would leave behind is kept before and
// after each commit and each write. Another agent then goes on from each of those.

import assert from "node:assert/strict";
import { test } from "node:test";
import { setImmediate as tick } from "node:timers/promises";
import { createAgent, memoryStore } from "waypost";
import { codeMode } from "waypost/code";
import { connected, seeded } from "../support/common.mjs";
import { on, READS, reportOf, running } from "./support.mjs";

const SCRIPTS = 1000;
const random = seeded();
const pick = (choices) => choices[random(choices.length)];

/** Each write has an id of its own, and arguments that depend on the clock, on chance and on which call won a race. */
function scriptOf() {
  let ids = 0;
  const call = () => `${pick(["read", "read", "write", "write", "write", "wipe", "flaky"])}("${ids++}:" + round)`;
  const statement = () =>
    pick([
      () => `seen = await ${call()};`,
      () => `seen = (await Promise.all([${call()}, ${call()}])).length;`,
      () => `seen = await Promise.race([${call()}, ${call()}.then(() => ${call()})]);`,
      () => `for (const round of [1, 2]) seen = await ${call()};`,
      () => `if (Math.random() < 0.5) await ${call()}; else seen = await ${call()};`,
    ])();
  return `const round = 0;
    let seen = null;
    const use = (name) => (id) => {
      return tools["s__" + name]({ id, seen, at: Date.now(), luck: Math.random() }).catch((error) => error.code);
    };
    const [read, write, wipe, flaky] = ["read", "write", "wipe", "flaky"].map(use);
    ${Array.from({ length: 1 + random(2) }, statement).join("\n")}
    return "finished";`;
}

/** `fakeServer` would do, but its requests and responses would be most of this test's time. */
function shop(world) {
  const WRITES = { destructiveHint: false };
  const tools = Object.entries({ read: READS, write: WRITES, flaky: WRITES, wipe: {} });
  const listed = tools.map(([name, annotations]) => ({ name, annotations, inputSchema: { type: "object" } }));
  async function call({ name, arguments: { id } }) {
    const { writes, onBoundary } = world;
    if (name !== "read") writes.push(id);
    onBoundary?.();
    for (let turns = random(3); turns > 0; turns--) await tick();
    return { content: [{ type: "text", text: `got ${id}` }], isError: name === "flaky" };
  }
  const results = {
    "server/discover": () => ({ supportedVersions: ["2026-07-28"], capabilities: { tools: {} } }),
    "tools/list": () => ({ tools: listed, ttlMs: 1e9 }),
    "tools/call": call,
  };
  return async (_, { body }) => {
    const { id, method, params } = JSON.parse(body);
    return Response.json({
      jsonrpc: "2.0",
      id,
      result: { resultType: "complete", ...(await results[method](params)) },
    });
  };
}

/** Answers as a person would who looks at the server's books. */
async function toTheEnd(agent, first, writes, asked) {
  const answerTo = ({ kind, arguments: { id } }) => {
    asked.add(kind);
    if (kind === "approval") return { approved: true };
    assert.equal(kind, "outcome_unknown");
    return writes.includes(id) ? { action: "result", result: { content: [] } } : { action: "retry" };
  };
  let run = await first;
  while (run.status === "interrupted") {
    run = await agent.resume(Object.fromEntries(run.interrupts.map((each) => [each.id, answerTo(each)])), on);
  }
  return run;
}

test(`${SCRIPTS} scripts, killed at each boundary, repeat no write`, { timeout: 600_000 }, async (t) => {
  t.mock.timers.enable({ apis: ["Date"], now: 1e12 });
  const [world, code, asked] = [{}, codeMode(), new Set()];
  const hub = await connected(
    t,
    { mcpServers: { s: { url: "https://shop.invalid" } } },
    { fetch: shop(world), onEvent: undefined },
  );
  let kills = 0;
  for (let made = 0; made < SCRIPTS; made++) {
    const script = scriptOf();
    const model = ({ messages }) => (messages.length === 1 ? running(script) : "Done.");
    const [inner, commits, remains] = [memoryStore(), [], new Map()];
    const onBoundary = () =>
      remains.set(`${commits.length} ${world.writes.length}`, [commits.length, [...world.writes]]);
    async function commit(change) {
      const isApplied = await inner.commit(change);
      if (isApplied) commits.push({ put: change.put, delete: change.delete });
      onBoundary();
      return isApplied;
    }
    Object.assign(world, { writes: [], onBoundary });
    const store = { get: (key) => inner.get(key), list: (...page) => inner.list(...page), commit };
    const agent = createAgent({ hub, model, code, store });
    await toTheEnd(agent, agent.invoke("Go.", on), world.writes, asked);

    for (const [count, writes] of remains.values()) {
      const store = memoryStore();
      for (const change of commits.slice(0, count)) await store.commit(change);
      Object.assign(world, { writes, onBoundary: undefined });
      // The dead run's lease runs out.
      t.mock.timers.setTime(Date.now() + 100_000);
      const agent = createAgent({ hub, model, code, store });
      const { status } = await agent.getState(on);
      if (status === "done") continue;
      const run = await toTheEnd(agent, agent.resume({}, on), writes, asked);
      const audited = (await agent.audit(on)).filter(
        ({ type, tool }) => type === "call" && !/read|run_code/.test(tool),
      );
      const about = `after ${count} commits of:\n${script}`;
      assert.equal(reportOf(run), "finished", about);
      assert.deepEqual(writes.toSorted(), [...new Set(audited.map((call) => call.arguments.id))].sort(), about);
      kills++;
    }
  }
  t.diagnostic(`${kills} kills`);
  assert.deepEqual([...asked].sort(), ["approval", "outcome_unknown"]);
  assert.ok(kills > 5 * SCRIPTS);
});
