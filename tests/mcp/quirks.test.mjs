// What real servers send, where the meaning is plain.

import assert from "node:assert/strict";
import { test } from "node:test";
import { failure, hubFor, textOf } from "../support/common.mjs";
import { fakeServer, frame, inBothEras, TOOLS, text } from "../support/fake-server.mjs";

const namesOf = async (hub) => (await hub.tools()).map(({ originalName }) => originalName);
const warnings = (hub) => hub.events.filter(({ type }) => type === "warning").map(({ message }) => message);
const raw = (x, result) => x.http(200, `{"jsonrpc":"2.0","id":${x.id},"result":${result}}`);

inBothEras((version) => {
  const REPLIES = {
    "an id echoed as a string": (x) => x.http(200, { jsonrpc: "2.0", id: `${x.id}`, result: text("ok") }),
    "null for absent members": (x) => x.http(200, { id: x.id, error: null, result: { ...text("ok"), isError: null } }),
    "a stream that stays open": (x) => x.stream().write(frame({ id: x.id, result: text("ok") })),
    "noise before the answer": (x) =>
      x.stream().end(`data: hm\n\n${frame({ id: 999, result: {} })}${frame({ id: x.id, result: text("ok") })}`),
    "a media type in capitals": (x) =>
      x.http(200, frame({ id: x.id, result: text("ok") }), { "content-type": "Text/Event-Stream;charset=UTF-8" }),
  };
  for (const [name, reply] of Object.entries(REPLIES)) {
    test(`${version}: ${name}`, async (t) => {
      const { url } = await fakeServer(t, { version, on: (x) => x.tool && reply(x) });
      assert.deepEqual(await (await hubFor(t, url)).call("s__write"), text("ok"));
    });
  }
});

for (const status of [200, 204]) {
  test(`status ${status} for a notification`, async (t) => {
    const { url } = await fakeServer(t, {
      version: "2025-11-25",
      on: (x) => x.method?.startsWith("notif") && x.http(status),
    });
    assert.deepEqual(await namesOf(await hubFor(t, url)), ["read", "write"]);
  });
}

test("a malformed tool is dropped alone, with a warning", async (t) => {
  const tools = [
    null,
    { name: 7 },
    { name: "list", inputSchema: [] },
    { name: "bare", description: null },
    ...TOOLS,
    TOOLS[0],
  ];
  const hub = await hubFor(t, (await fakeServer(t, { tools })).url);
  assert.deepEqual([await namesOf(hub), warnings(hub).length], [["bare", "read", "write"], 4]);
  assert.deepEqual((await hub.tools())[0].inputSchema, { type: "object" });
});

test("odd names are made safe, and still reach their tools", async (t) => {
  const names = ["a.b", "a/b", "天气", "n".repeat(120)];
  const server = await fakeServer(t, { tools: names.map((name) => ({ name })) });
  const hub = await hubFor(t, server.url);
  for (const { name } of await hub.tools()) {
    assert.match(name, /^[A-Za-z_][\w-]{0,63}$/);
    await hub.call(name);
  }
  assert.deepEqual(server.ran, names);
  assert.equal(server.seen.at(-2).headers["mcp-name"], "=?base64?5aSp5rCU?=");
});

test("pages are followed past an empty cursor, and end at null or at a repeat", async (t) => {
  for (const last of [null, ""]) {
    const page = ({ cursor }) =>
      cursor === "" ? { tools: [TOOLS[1]], nextCursor: last } : { tools: [TOOLS[0]], nextCursor: "" };
    const server = await fakeServer(t, { on: (x) => x.method === "tools/list" && x.result(page(x.params)) });
    assert.deepEqual([await namesOf(await hubFor(t, server.url)), server.count("tools/list")], [["read", "write"], 2]);
  }
});

test("big integers, lone surrogates and unknown members pass through", async (t) => {
  const result = '{"content":[{"type":"text","text":"\\ud83e"}],"structuredContent":{"id":9007199254740993},"extra":1}';
  const server = await fakeServer(t, { on: (x) => x.tool && raw(x, result) });
  const got = await (await hubFor(t, server.url)).call("s__read", { key: -(2n ** 63n) });
  assert.deepEqual([textOf(got), got.structuredContent.id, got.extra], ["\ud83e", 9007199254740993n, 1]);
  assert.match(server.seen.at(-1).body, /"key":-9223372036854775808\b/);
});

test("isError resolves, while a protocol error and a broken outputSchema reject", async (t) => {
  const outputSchema = {
    type: "object",
    properties: { n: { type: "number" }, at: { type: "string", format: "email" } },
  };
  const on = (x) =>
    x.tool && (x.params.arguments.result ? x.result(x.params.arguments.result) : x.error(-32602, "Bad range"));
  const hub = await hubFor(t, (await fakeServer(t, { on, tools: [{ name: "t", outputSchema }] })).url);
  for (const result of [
    { ...text("no"), isError: true },
    { content: [], structuredContent: { n: 1, at: "nowhere" } },
  ]) {
    assert.deepEqual(await hub.call("s__t", { result }), result);
  }
  assert.equal((await failure(hub.call("s__t"), "server_error", /Bad range/)).data.code, -32602);
  await failure(
    hub.call("s__t", { result: { content: [], structuredContent: { n: "1" } } }),
    "invalid_output",
    /at "n"/,
  );
});
