// Tools through the gateway, with the official client: the hub's rules hold, whichever era each side speaks.

import assert from "node:assert/strict";
import { test } from "node:test";
import { connected, DEAD, eventsOf, never, textOf, until } from "../support/common.mjs";
import { RpcError } from "../support/dual-era.mjs";
import { fakeServer } from "../support/fake-server.mjs";
import {
  acrossEras,
  clientFor,
  ERAS,
  gatewayFor,
  LEGACY,
  MODERN,
  modern,
  postModern,
  reading,
  served,
  text,
  upstreamFor,
} from "./support.mjs";

const echo = (args) => text(JSON.stringify(args));

acrossEras((era, upstreamEra, title) => {
  test(`${title}: progress and logs come before the result, and cancelling reaches the server`, async (t) => {
    const tools = {
      work: reading((_, { progress, log }) => {
        progress({ progress: 1, total: 2, message: "half" });
        log("debug", "too fine");
        log("error", { disk: "full" });
        return { ...text("done"), structuredContent: { n: 1 }, _meta: { own: true } };
      }),
      hang: { run: never },
    };
    const { url, upstream } = await gatewayFor(t, upstreamEra, { tools });
    const [client, reports] = [await clientFor(t, url, era), []];
    if (era === LEGACY) await client.setLoggingLevel("warning");
    const _meta = era === MODERN ? { "io.modelcontextprotocol/logLevel": "warning" } : undefined;
    const result = await client.callTool({ name: "s__work", _meta }, { onprogress: (report) => reports.push(report) });
    assert.deepEqual([textOf(result), result.structuredContent, result._meta.own], ["done", { n: 1 }, true]);
    assert.deepEqual(reports, [{ progress: 1, total: 2, message: "half" }]);
    assert.deepEqual(client.heard, [{ name: "message", level: "error", data: { disk: "full" } }]);

    const stop = new AbortController();
    const hanging = client.call("s__hang", {}, { signal: stop.signal });
    await until(() => upstream.ran.includes("hang"));
    stop.abort();
    await assert.rejects(hanging);
    await until(() => upstream.cancelled.length > 0);
    assert.deepEqual([upstream.ran, upstream.cancelled], [["work", "hang"], ["hang"]]);
  });
});

for (const era of ERAS) {
  test(`${era}: deny, routes and argument rules hold, and an unknown tool is a protocol error`, async (t) => {
    const tools = Object.fromEntries(["pay", "drop", "a.b c", "other"].map((name) => [name, { run: echo }]));
    const server = { deny: ["drop"], tools: { pay: { schema: { properties: { amount: { maximum: 10 } } } } } };
    const config = { routing: { some: ["s__pay", "s__drop", "s__a*"] } };
    const { url, upstream } = await gatewayFor(t, MODERN, { tools }, { server, config, route: "some" });
    const client = await clientFor(t, url, era);
    const [pay, odd, ...rest] = await client.names();
    assert.deepEqual([pay, rest], ["s__pay", []]);
    assert.match(odd, /^s__a_b_c_[0-9a-f]{8}$/);
    for (const name of ["s__drop", "s__other", "s__nothing"]) await assert.rejects(client.call(name), { code: -32602 });
    const tooMuch = await client.call("s__pay", { amount: 11 });
    assert.deepEqual([tooMuch.isError, tooMuch._meta["waypost/error"]], [true, "invalid_arguments"]);
    assert.equal(textOf(await client.call(odd, { n: 1 })), '{"n":1}');
    assert.deepEqual(upstream.ran, ["a.b c"]);
  });

  test(`${era}: a write in doubt says so and is sent once, and a read fails over`, async (t) => {
    const primary = await fakeServer(t, { on: (x) => x.tool && x.response.destroy() });
    const replica = await fakeServer(t);
    const mcpServers = { s: { url: primary.url }, twin: { url: replica.url, replicaOf: "s" }, dead: { url: DEAD } };
    const client = await clientFor(t, (await served(t, { hub: await connected(t, { mcpServers }) })).url, era);
    assert.deepEqual(await client.names(), ["s__read", "s__write"]);
    const doubt = await client.call("s__write");
    assert.equal(doubt.isError, true);
    assert.match(textOf(doubt), /^outcome_unknown: "s__write" may or may not have run, and was not sent again/);
    assert.equal(textOf(await client.call("s__read")), "read {}");
    assert.deepEqual([primary.seen.filter(({ tool }) => tool === "write").length, replica.ran], [1, ["read"]]);
    assert.match(textOf(await client.call("dead__read")), /^unreachable: /);
  });

  test(`${era}: search stands in for the list, and keeps to the rules`, async (t) => {
    const described = (description) => ({ description, run: echo });
    const tools = {
      refund: described("Refunds an order."),
      wipe: described("Refunds all."),
      ship: described("Ships."),
    };
    const { url, upstream } = await gatewayFor(t, era, { tools }, { search: true, server: { deny: ["wipe"] } });
    const client = await clientFor(t, url, era);
    assert.deepEqual(await client.names(), ["search_tools", "call_tool"]);
    const found = JSON.parse(textOf(await client.call("search_tools", { query: "refund" }))).tools;
    assert.deepEqual(found, [{ name: "s__refund", description: "Refunds an order.", inputSchema: { type: "object" } }]);
    for (const args of [{ n: 7 }, '{"n":7}']) {
      assert.equal(textOf(await client.call("call_tool", { name: "s__refund", arguments: args })), '{"n":7}');
    }
    assert.match(textOf(await client.call("call_tool", { name: "s__wipe" })), /^tool_denied/);
    assert.match(textOf(await client.call("call_tool", { name: "s__refund", n: 7 })), /belongs inside "arguments"/);
    assert.deepEqual(upstream.ran, ["refund", "refund"]);
  });
}

test("a server's own error passes, unless the caller would take it for one of its connection", async (t) => {
  const tools = { fail: { run: ({ code }) => Promise.reject(new RpcError(code, "No.", { why: 1 })) } };
  const { url } = await gatewayFor(t, MODERN, { tools });
  const call = (code) => modern(url, "tools/call", { name: "s__fail", arguments: { code } });
  assert.deepEqual((await call(-31000)).error, { code: -31000, message: "No.", data: { why: 1 } });
  for (const code of [-32020, -32601, -32000]) assert.equal((await call(code)).result.isError, true);
});

test("payloads pass as they were written, and the hub's cache, hooks and traces apply", async (t) => {
  const written = '{"content":[],"structuredContent":{"z":12345678901234567890123,\n"a":1.50}}';
  const on = (x) =>
    x.tool && x.http(200, `{"jsonrpc":"2.0","id":${x.id},"result":${written}}`, { "content-type": "application/json" });
  const server = await fakeServer(t, { on });
  const beforeCall = ({ arguments: args }) => void (args.stop && assert.fail("Not on Sundays"));
  const hub = await connected(t, { mcpServers: { s: { url: server.url, cacheMs: 60_000 } } }, { beforeCall });
  const { url } = await served(t, { hub });
  const traceId = "0af7651916cd43dd8448eb211c80319c";
  const params = { name: "s__read", _meta: { traceparent: `00-${traceId}-b7ad6b7169203331-01` } };
  for (const _ of [1, 2])
    assert.ok((await (await postModern(url, "tools/call", params)).text()).includes(written.slice(1, -1)));
  assert.deepEqual(
    server.seen.filter(({ tool }) => tool).map(({ headers }) => headers.traceparent.split("-")[1]),
    [traceId],
  );
  assert.deepEqual(
    eventsOf(hub, "call_end").map((event) => event.traceId),
    [traceId, traceId],
  );
  assert.match(
    textOf((await modern(url, "tools/call", { name: "s__write", arguments: { stop: true } })).result),
    /Not on Sundays/,
  );
});

test("what a pre-2026 client would refuse in one tool does not cost it the list", async (t) => {
  const tools = {
    rows: { inputSchema: {}, outputSchema: { type: "array" }, run: () => ({ content: [], structuredContent: [1, 2] }) },
    task: { title: "A task", execution: { taskSupport: "required" }, annotations: { readOnlyHint: true } },
    widget: { _meta: { ui: { visibility: ["app"] } } },
  };
  const { url } = await gatewayFor(t, MODERN, { tools }, { server: { trustAnnotations: false } });
  const [old, current] = [await clientFor(t, url, LEGACY), await clientFor(t, url, MODERN)];
  const annotations = { readOnlyHint: false, destructiveHint: true, idempotentHint: false };
  assert.deepEqual((await old.listTools()).tools, [
    { name: "s__rows", inputSchema: { type: "object" }, annotations },
    { name: "s__task", title: "A task", inputSchema: { type: "object" }, annotations },
  ]);
  assert.deepEqual(await old.call("s__rows"), text("[1,2]"));
  assert.deepEqual((await current.listTools()).tools[0].outputSchema, { type: "array" });
  assert.deepEqual((await current.call("s__rows")).structuredContent, [1, 2]);
});

test("10,000 tools come in pages", async (t) => {
  const tools = Object.fromEntries(Array.from({ length: 10_000 }, (_, n) => [`t${n}`, {}]));
  const { url } = await gatewayFor(t, MODERN, { tools });
  const first = (await modern(url, "tools/list")).result;
  assert.deepEqual([first.tools.length, first.cacheScope], [1000, "private"]);
  assert.deepEqual(
    await (await clientFor(t, url, LEGACY)).names(),
    Object.keys(tools).map((name) => `s__${name}`),
  );
  assert.equal((await modern(url, "tools/list", { cursor: "nonsense" })).error.code, -32602);
});

test("the instructions are the servers', but not a pinned one's, or else the app's", async (t) => {
  const [a, b] = [
    await upstreamFor(t, MODERN, { instructions: "Use A." }),
    await upstreamFor(t, LEGACY, { instructions: "Use B." }),
  ];
  const hub = await connected(t, { mcpServers: { a: a.config, b: b.config, c: { ...a.config, pin: true } } });
  const told = async (options) =>
    (await clientFor(t, (await served(t, { hub, ...options })).url, LEGACY)).getInstructions();
  assert.equal(await told(), "# a\n\nUse A.\n\n# b\n\nUse B.");
  assert.equal(await told({ instructions: "Mine." }), "Mine.");
});

test("closing the gateway ends a write in flight with a word of doubt, and leaves the hub open", async (t) => {
  const { url, gateway, hub, upstream } = await gatewayFor(t, MODERN, {
    tools: { hang: { run: never }, echo: { run: echo } },
  });
  const hanging = modern(url, "tools/call", { name: "s__hang" });
  await until(() => upstream.ran.length > 0);
  await gateway.close();
  assert.match((await hanging).error.message, /may have run/);
  assert.equal((await modern(url, "tools/list")).status, 503);
  assert.equal(textOf(await hub.call("s__echo")), "{}");
});

test("once its hub has closed, the gateway opens no view of it", async (t) => {
  const { url, hub, upstream } = await gatewayFor(t, MODERN, {}, { authenticate: () => ({ id: "ann" }) });
  await hub.close();
  const before = upstream.seen.length;
  assert.equal((await modern(url, "tools/list")).status, 503);
  assert.equal(upstream.seen.length, before);
});
