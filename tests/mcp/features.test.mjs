// The parts of 2026-07-28 that the servers of others do not reach yet, and listening in both eras.

import assert from "node:assert/strict";
import { test } from "node:test";
import { memoryStore, START, StateGraph } from "waypost";
import { failure, hubFor, textOf, until } from "../support/common.mjs";
import { fakeServer, frame, inBothEras, text } from "../support/fake-server.mjs";

const FORM = { type: "object", properties: { name: { type: "string" }, age: { type: "number", default: 30 } } };
const askName = { method: "elicitation/create", params: { message: "Who?", requestedSchema: FORM } };

test("an input round is answered by the handlers, with the form's defaults", async (t) => {
  const inputRequests = {
    form: askName,
    link: { method: "elicitation/create", params: { mode: "url", url: "https://example.com", message: "Visit" } },
    model: { method: "sampling/createMessage", params: { messages: [], maxTokens: 5 } },
    folders: { method: "roots/list" },
  };
  const on = (x) => x.tool && !x.params.inputResponses && x.result({ resultType: "input_required", inputRequests });
  const server = await fakeServer(t, { on });
  const [sampled, roots] = [
    { role: "assistant", content: { type: "text", text: "hi" }, model: "m" },
    [{ uri: "file:///a" }],
  ];
  const onElicit = () => ({ action: "accept", content: { name: "Ann" } });
  await (await hubFor(t, server.url, { onElicit, onSample: () => sampled, roots })).call("s__write");
  assert.deepEqual(server.seen.at(-1).params.inputResponses, {
    form: { action: "accept", content: { name: "Ann", age: 30 } },
    link: { action: "accept" },
    model: sampled,
    folders: { roots },
  });
  await failure((await hubFor(t, server.url)).call("s__write"), "input_required", /no handler/);
});

test("a ping is answered, and an unknown request refused", async (t) => {
  const on = async (x, { seen }) => {
    if (!x.tool) return;
    x.stream().write(frame({ id: "p", method: "ping" }) + frame({ id: "u", method: "odd/thing" }));
    const answer = (id) => until(() => seen.find((other) => other.id === id)?.message);
    return x.response.end(
      frame({ id: x.id, result: text(JSON.stringify([(await answer("p")).result, (await answer("u")).error.code])) }),
    );
  };
  const { url } = await fakeServer(t, { version: "2025-11-25", on });
  assert.equal(textOf(await (await hubFor(t, url)).call("s__read")), "[{},-32601]");
});

test("a result is kept for its ttlMs, and no longer", async (t) => {
  const on = (x) =>
    x.method === "resources/read" && x.result({ contents: [], ttlMs: Number(x.params.uri), cacheScope: "private" });
  const server = await fakeServer(t, { capabilities: { resources: {} }, on });
  const hub = await hubFor(t, server.url);
  for (const uri of ["600000", "600000", "0", "0"]) await hub.readResource("s", uri);
  assert.equal(server.count("resources/read"), 3);
  await until(() => hub.readResource("s", "20").then(() => server.count("resources/read") === 5));
});

inBothEras((version) =>
  test(`${version}: changes are heard only with \`listen\`, also after the stream breaks`, async (t) => {
    const streams = [];
    const on = (x) => {
      if (x.method !== "subscriptions/listen" && x.request.method !== "GET") return;
      const params = { _meta: { "io.modelcontextprotocol/subscriptionId": x.id } };
      x.stream().write(
        x.method ? frame({ method: "notifications/subscriptions/acknowledged", params }) : "id: e1\ndata:\n\n",
      );
      return streams.push(x);
    };
    const server = await fakeServer(t, { version, capabilities: { tools: { listChanged: true } }, on });
    await hubFor(t, server.url);
    assert.equal(streams.length, 0);
    const hub = await hubFor(t, { url: server.url, listen: true });
    (await until(() => streams[0])).response.end();
    const second = await until(() => streams[1]);
    assert.equal(second.headers["last-event-id"], second.method ? undefined : "e1");
    server.tools = [{ name: "new" }];
    second.response.write(frame({ method: "notifications/tools/list_changed" }));
    await until(() => hub.events.some(({ type }) => type === "list_changed"));
    await until(async () => (await hub.tools())[0].name === "s__new");
  }),
);

/** A server whose calls become the task `t1`. `state` says how it stands. */
function taskServer(t, state) {
  const task = { taskId: "t1", status: "working", pollIntervalMs: 1 };
  const on = (x, server) => {
    if (x.tool) return x.result({ resultType: "task", ...task });
    return x.method?.startsWith("tasks/") && x.result(x.method === "tasks/get" ? { ...task, ...state(server) } : {});
  };
  return fakeServer(t, { on });
}

test("a task is polled to its end, and cancelled when the caller gives up", async (t) => {
  const ends = await taskServer(
    t,
    ({ count }) => count("tasks/get") > 2 && { status: "completed", result: text("done") },
  );
  assert.deepEqual(await (await hubFor(t, ends.url)).call("s__write"), text("done"));
  const fails = await taskServer(t, () => ({ status: "failed", error: { code: -32603, message: "No disk" } }));
  await failure((await hubFor(t, fails.url)).call("s__write"), "server_error", /task failed: No disk/);

  const [endless, abort] = [await taskServer(t, () => abort.abort()), new AbortController()];
  await failure((await hubFor(t, endless.url)).call("s__write", {}, { signal: abort.signal }), "aborted");
  await until(() => endless.count("tasks/cancel") === 1);
});

test("a task that asks pauses the run, and another hub picks it up", async (t) => {
  const server = await taskServer(t, ({ seen }) => {
    const name = seen.find(({ method }) => method === "tasks/update")?.params.inputResponses.who.content.name;
    return name
      ? { status: "completed", result: text(name) }
      : { status: "input_required", inputRequests: { who: askName } };
  });
  const [store, on] = [memoryStore(), { thread: "t" }];
  const open = async () =>
    new StateGraph({ said: "replace" })
      .addNode("call", async (_, ctx) => ({ said: textOf(await ctx.call("s__write")) }))
      .addEdge(START, "call")
      .compile({ store, hub: await hubFor(t, server.url) });
  const [{ id }] = (await (await open()).invoke({}, on)).interrupts;
  const { state } = await (await open()).resume({ [id]: { action: "accept", content: { name: "Ann" } } }, on);
  assert.deepEqual([state.said, server.count("tools/call"), server.count("tasks/cancel")], ["Ann", 1, 0]);
});
