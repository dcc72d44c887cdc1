import assert from "node:assert/strict";
import { test } from "node:test";
import { createAgent } from "waypost";
import { connected, failure, hubFor, namesOf, textOf, warningsOf } from "../support/common.mjs";
import { fakeServer, TOOLS, text } from "../support/fake-server.mjs";
import { scriptedModel } from "../support/model.mjs";

test("a tool can have another prefix, name or description", async (t) => {
  const { url } = await fakeServer(t);
  const tools = { read: { rename: "look", description: "Mine" } };
  const hub = await connected(t, { a: { url, prefix: "", tools }, b: { url, prefix: "x", allow: ["write"] } });
  assert.deepEqual(await namesOf(hub), ["look", "write", "x__write"]);
  assert.partialDeepStrictEqual((await hub.tools())[0], {
    server: "a",
    originalName: "read",
    description: "Mine",
    available: true,
  });
  assert.equal(textOf(await hub.call("look")), "read {}");
});

test("a name that two servers claim is neither's, even for a user whose lists are cold", async (t) => {
  const server = await fakeServer(t);
  const hub = await connected(t, {
    a: { url: server.url, prefix: "" },
    b: { url: server.url, prefix: "", deny: ["write"] },
  });
  assert.deepEqual(await namesOf(hub), ["write"]);
  assert.match(warningsOf(hub)[0], /"read" is claimed by the servers "a", "b"/);
  await failure(hub.as("u").call("read"), "name_conflict");
  assert.deepEqual(server.ran, []);
});

test("an unknown tool costs no request, and the nearest names are offered", async (t) => {
  const server = await fakeServer(t);
  const hub = await hubFor(t, server.url, {}, { routing: { safe: ["s__r*"] } });
  const requests = server.seen.length;
  await failure(hub.call("s__wirte"), "unknown_tool", /nearest names are "s__write"/);
  await failure(hub.call("write", {}, { route: "safe" }), "unknown_tool", /"write"$/);
  await failure(hub.call("s__write", {}, { route: "safe" }), "tool_denied", /not in the route/);
  assert.equal(server.seen.length, requests);
});

test("a model neither sees nor calls a tool that is for an app, or outside its route", async (t) => {
  const server = await fakeServer(t, { tools: [...TOOLS, { name: "redraw", _meta: { ui: { visibility: ["app"] } } }] });
  const model = await scriptedModel(t, ({ length }) =>
    length === 1
      ? [
          ["s__redraw", {}],
          ["s__write", {}],
        ]
      : "No.",
  );
  const hub = await hubFor(t, server.url, {}, { routing: { safe: ["s__r*"] } });
  await createAgent({ hub, model: model.config, route: "safe", approval: "never" }).invoke("Go.");
  assert.deepEqual(
    [model.requests[0].tools.map((tool) => tool.function.name), server.ran],
    [["s__read", "read_result"], []],
  );
  assert.deepEqual(await hub.searchTools("redraw"), []);
  assert.equal((await hub.tools({ includeAppOnly: true })).length, 3);
  await hub.call("s__redraw");
});

const ORDER = {
  type: "object",
  properties: {
    path: { type: "string", format: "uri" },
    lines: { type: "array", items: { type: "object", properties: { count: { type: "integer", minimum: 1 } } } },
    unit: { anyOf: [{ enum: ["kg", "g"] }, { type: "null" }] },
  },
  required: ["path"],
  additionalProperties: false,
};

test("bad arguments are refused by field, before any request", async (t) => {
  const server = await fakeServer(t, { tools: [{ name: "order", inputSchema: ORDER }] });
  const hub = await hubFor(t, server.url);
  for (const [args, message] of [
    [{}, /required property "path"/],
    [{ path: 5 }, /at "path": .*Expected "string"\.$/],
    [{ path: "", lines: [{ count: 1 }, { count: 0 }] }, /at "lines.1.count": 0 is less than 1/],
    [{ path: "", unit: "lb" }, /at "unit": .*"kg","g"/],
    [{ path: "", größe: 1 }, /at "größe": It is not allowed/],
    [[], /must be an object/],
  ]) {
    await failure(hub.call("s__order", args), "invalid_arguments", message);
  }
  await hub.call("s__order", { path: "not a uri" });
  await (await hubFor(t, { url: server.url, validateArguments: false })).call("s__order");
  assert.equal(server.count("tools/call"), 2);
});

test("a server's unusable schema is left to it, but the config's own never fails open", async (t) => {
  const inputSchema = { type: "object", properties: { path: { pattern: "^(a+)+$" } } };
  const server = await fakeServer(t, { tools: [{ name: "open", inputSchema }] });
  const holding = (schema) => hubFor(t, { url: server.url, tools: { open: { schema } } });
  const hub = await holding({
    properties: { path: { type: "string", pattern: "^notes(/[a-z]+)+$" }, to: { format: "email" } },
  });
  for (const _ of [1, 2]) await hub.call("s__open", { path: "notes/a" });
  assert.equal(warningsOf(hub).length, 1);
  for (const args of [{ path: "notes/../key" }, { path: ["x"] }, { to: "nobody" }]) {
    await failure(hub.call("s__open", args), "invalid_arguments", /not allowed here/);
  }
  const twice = '{"path":"/etc","path":"notes/a"}';
  const model = await scriptedModel(t, ({ length }) => (length === 1 ? [["s__open", twice]] : "No."));
  const { state } = await createAgent({ hub, model: model.config, approval: "never" }).invoke("Go.");
  assert.match(state.messages[2].content, /given twice/);
  assert.equal(server.ran.length, 2);
  for (const path of [
    { patern: "x" },
    { pattern: "(" },
    { $ref: "#/nowhere" },
    { format: "folder" },
    { maxLength: "5" },
    "string",
  ]) {
    await failure(holding({ properties: { path } }), "invalid_config", /tools.open.schema is not a usable/);
  }
});

test("hooks change, answer or refuse a call, and cannot lift the config's rule", async (t) => {
  const server = await fakeServer(t);
  const hooks = {
    beforeCall({ arguments: { act }, user }) {
      if (act === "refuse") throw new RangeError("not today");
      return act === "answer" ? { result: text("mine") } : { arguments: { user } };
    },
    afterCall: ({ result, user }) =>
      user === "throws" ? Promise.reject(new Error("oops")) : { result: text(`${textOf(result)}!`) },
  };
  const schema = { properties: { user: { not: { const: "root" } } } };
  const hub = await hubFor(t, { url: server.url, tools: { write: { schema } } }, hooks);
  assert.equal(textOf(await hub.as("u").call("s__write")), 'write {"user":"u"}!');
  assert.equal(textOf(await hub.call("s__write", { act: "answer" })), "mine");
  assert.ok(
    (await failure(hub.call("s__write", { act: "refuse" }), "hook_failed", /not today/)).cause instanceof RangeError,
  );
  await failure(hub.as("root").call("s__write"), "invalid_arguments");
  await failure(hub.as("throws").call("s__write"), "hook_failed", /afterCall/);
  assert.equal(server.ran.length, 2);
});

const LIBRARY = [
  { name: "getWeatherForecast", description: "Tomorrow's rain and temperatures for cities." },
  {
    name: "crm_lookup",
    description: "Finds contacts.",
    inputSchema: { properties: { q: { description: "A telephone number" } } },
  },
  { name: "翻译", description: "把中文文本翻译成英文" },
  { name: "kaigi", description: "会議の予定をカレンダーに追加する" },
];

test("search goes by names, descriptions and parameters, in any script", async (t) => {
  const hub = await hubFor(t, (await fakeServer(t, { tools: LIBRARY })).url, {}, { routing: { crm: ["s__crm*"] } });
  const found = async (...query) => (await hub.searchTools(...query)).map((tool) => tool.originalName);
  for (const [query, index] of [
    ["weather", 0],
    ["a city's temperature", 0],
    ["finding a contact", 1],
    ["TELEPHONE", 1],
    ["请帮我翻译这段话", 2],
    ["明日の会議を追加して", 3],
  ]) {
    assert.equal((await found(query))[0], LIBRARY[index].name, query);
  }
  assert.deepEqual(await found("weather and contacts", { route: "crm" }), ["crm_lookup"]);
  assert.equal((await found("weather and contacts", { limit: 1 })).length, 1);
  assert.deepEqual([await found("zebra"), await found("")], [[], []]);
});

test("with embeddings, search finds what shares no word, and survives their failure", async (t) => {
  const embedded = [];
  const embed = (texts) => {
    embedded.push(...texts);
    if (texts[0] === "contacts") throw new Error("quota");
    return texts.map((text) => new Float32Array(/umbrella|rain/.test(text) ? [3, 0] : [0, 1]));
  };
  const hub = await hubFor(t, (await fakeServer(t, { tools: LIBRARY })).url, { embed });
  assert.equal((await hub.searchTools("umbrella"))[0].originalName, "getWeatherForecast");
  assert.equal((await hub.searchTools("contacts"))[0].originalName, "crm_lookup");
  assert.deepEqual([embedded.length, warningsOf(hub).length], [LIBRARY.length + 2, 1]);
});
