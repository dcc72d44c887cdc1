// Going back in a thread, and threads' titles: the same on a local agent and on a Worker's.

import assert from "node:assert/strict";
import { test } from "node:test";
import { remoteAgent } from "waypost/remote";
import { agentFor, on } from "../support/agent.mjs";
import { failure, until } from "../support/common.mjs";
import { gate, obey, serviceFor } from "../support/service.mjs";
import { TOKEN } from "../support/worker.mjs";

const AGENTS = {
  local: (t, script, server) => agentFor(t, script, { server }),
  async remote(t, script, server) {
    const service = await serviceFor(t, { script, server });
    return { ...service, agent: remoteAgent({ url: service.origin, token: TOKEN }) };
  },
};

const contentsOf = ({ state }) => state.messages.filter(({ isReminder }) => !isReminder).map(({ content }) => content);

for (const [where, start] of Object.entries(AGENTS)) {
  test(`${where}: rewind drops later messages from the state, and nothing from the log`, async (t) => {
    const script = (request) =>
      /^(read|write)$/.test(request.messages.findLast(({ role }) => role === "user").text) ? obey(request) : "Fine.";
    const { agent, requests } = await start(t, script);
    await agent.invoke({ id: "first", role: "user", content: "read" }, on);
    const { interrupts } = await agent.invoke("write", on);
    const { step } = await agent.resume({ [interrupts[0].id]: { approved: true } }, on);
    for (const rewind of ["none", 1, 99, -1])
      await failure(agent.invoke("No.", { ...on, rewind }), "invalid_input", /rewind/);

    assert.deepEqual(contentsOf(await agent.invoke("Second.", { ...on, rewind: 4 })).slice(4), ["Second.", "Fine."]);
    assert.deepEqual(contentsOf(await agent.invoke("Third.", { ...on, rewind: "first" })), ["Third.", "Fine."]);
    for (const { text } of requests.slice(-2)) assert.equal(text.match(/s__\w+ with /g).join(), "s__write with ");

    const before = await agent.fork({ ...on, step });
    assert.equal((await agent.getState({ thread: before })).state.messages.length, 8);
    const copy = await agent.importThread(await agent.exportThread({ ...on, keep: true }), { thread: "copy" });
    assert.deepEqual((await agent.getState({ thread: copy })).state, (await agent.getState(on)).state);
    assert.deepEqual((await agent.history({ ...on, limit: 1 }))[0].state, (await agent.getState(on)).state);
  });

  test(`${where}: threads have titles, which can be set in mid-run, and are listed by last use`, async (t) => {
    const { held, open, on: hold } = gate();
    const script = (request) => (request.messages[0].text === "read" ? obey(request) : "Fine.");
    const { agent } = await start(t, script, { on: hold });
    const list = async (options) =>
      (await agent.listThreads({ order: "recent", ...options })).map(({ thread, title }) => `${thread}: ${title}`);
    async function say(thread, text) {
      const { updatedAt = 0 } = (await agent.listThreads({ order: "recent" }))[0] ?? {};
      await until(() => Date.now() > updatedAt + 1);
      return agent.invoke(text, { thread });
    }
    await say("a", `  Two\nlines ${"😀".repeat(80)}`);
    await say("b", "Short.");
    const running = say("c", "read");
    await until(() => held.length === 1);
    await agent.setTitle("Renamed", { thread: "c" });
    assert.deepEqual(await list({ limit: 1 }), ["c: Renamed"]);
    open();
    await running;
    await say("b", "Again.");
    assert.deepEqual(await list(), ["b: Short.", "c: Renamed", `a: Two lines ${"😀".repeat(50)}…`]);
    assert.deepEqual(await list({ after: "b", limit: 1 }), ["c: Renamed"]);

    const copy = await agent.importThread(await agent.exportThread({ thread: "c", keep: true }), { thread: "copy" });
    await agent.setTitle("", { thread: "c" });
    const titleOf = async (thread) => (await agent.getState({ thread })).title;
    assert.deepEqual([await titleOf("c"), await titleOf(copy)], ["read", "Renamed"]);
    await agent.deleteThread({ thread: copy });
    await say(copy, "Anew.");
    assert.equal(await titleOf(copy), "Anew.");
    await failure(agent.setTitle("x", { thread: "none" }), "unknown_thread");
    await failure(agent.setTitle("x".repeat(201), { thread: "c" }), "invalid_input", /at most 200/);
  });
}
