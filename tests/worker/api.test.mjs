import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { startExamples } from "../../examples/servers/index.mjs";
import { DEAD, scratch, textOf } from "../support/common.mjs";
import { fakeServer } from "../support/fake-server.mjs";
import { countThenNote, scriptedModel } from "../support/model.mjs";
import { startEverything } from "../support/programs.mjs";
import { refused, TOKEN, workerFor } from "../support/worker.mjs";

test("the Worker", async (t) => {
  const folder = scratch();
  const [examples, model] = [await startExamples(folder), await scriptedModel(t, countThenNote)];
  t.after(examples.close);
  const mcpServers = { ...examples.config.mcpServers, all: { url: await startEverything(t) }, dead: { url: DEAD } };
  const { api, json } = await workerFor(t, { ...examples.config, mcpServers, model: model.config });
  const note = (name) => readFileSync(join(folder, `notes/${name}.md`), "utf8");

  await t.test("lists servers and tools, and calls one", async () => {
    const states = Object.entries(await json("servers")).map(([name, s]) => `${name} ${s.protocolVersion ?? s.state}`);
    assert.deepEqual(states, [
      "orders 2026-07-28",
      "notes 2025-11-25",
      "contacts login_required",
      "all 2025-11-25",
      "dead down",
    ]);
    assert.ok((await json("tools")).some(({ name }) => name === "all__echo"));
    assert.equal(textOf(await json("tools/all__echo", { arguments: { message: "hi" } })), "Echo: hi");
  });

  await t.test("runs the agent, as JSON and as events", async () => {
    assert.equal((await json("threads/a/runs", { input: "Count." })).text, "I noted 7 orders.");
    const stream = await (await api("threads/b/runs", { input: "Count." }, { accept: "text/event-stream" })).text();
    const events = stream.match(/(?<=^data: ).*/gm).map((data) => JSON.parse(data));
    assert.deepEqual(
      [events.map(({ text }) => text ?? "").join(""), events.at(-1).type],
      ["I noted 7 orders.".repeat(2), "end"],
    );
    assert.equal(note("today"), "7 orders\n7 orders\n");
    assert.equal((await json("threads/b")).state.messages.length, 6);
  });

  await t.test("runs a graph from the config", async () => {
    assert.equal((await json("threads/c/runs", { graph: "count-orders" })).status, "done");
    assert.equal(note("orders"), "There are 7 orders.\n");
    const { nodes, arrows } = await json("graphs/count-orders");
    assert.deepEqual(nodes, Object.keys(examples.config.graphs["count-orders"].nodes));
    assert.deepEqual(arrows[0], { from: "__start__", to: nodes[0], kind: "edge" });
  });

  await t.test("names the cause of each refusal", async () => {
    await refused(api("tools", undefined, { authorization: "Bearer wrong" }), 401, "unauthorized", /token is wrong/);
    await refused(api("tools/orders__cuont", {}), 404, "unknown_tool", /"orders__count"/);
    await refused(api("tools/dead__x", {}), 502, "unreachable", /server "dead"/);
    await refused(api("threads/d/runs", "{"), 400, "invalid_input", /not JSON/);
    await refused(api("threads/d/runs", { graph: "none" }), 404, "unknown_graph", /"count-orders"/);
    await refused(api("threads/d"), 404, "unknown_thread", /"d"/);
    await refused(api("threads/d/runs"), 405, "method_not_allowed", /POST/);
  });
});

test("a paused thread is finished after the Worker restarts", async (t) => {
  const model = await scriptedModel(t, (messages) => (messages.length > 1 ? "Done." : [["s__write", {}]]));
  const [server, storage] = [await fakeServer(t), scratch()];
  const start = () =>
    workerFor(t, { mcpServers: { s: { url: server.url } }, model: model.config }, undefined, { storage });
  const first = await start();
  const [{ id }] = (await first.json("threads/t/runs", { input: "Go." })).interrupts;
  await first.close();
  const { text } = await (await start()).json("threads/t/runs", { resume: { [id]: { approved: true } } });
  assert.deepEqual([text, server.ran], ["Done.", ["write"]]);
});

test("a missing secret or a bad config is named", async (t) => {
  const config = JSON.stringify({ mcpServers: { s: { url: "nonsense" } } });
  await refused((await workerFor(t, config, {})).api("tools"), 401, "unauthorized", /WAYPOST_TOKEN is not set/);
  await refused(
    (await workerFor(t, config, { WAYPOST_TOKEN: TOKEN })).api("tools"),
    500,
    "invalid_config",
    /mcpServers.s.url/,
  );
});
