// What the gateway makes of requests that no good client sends, and its caps.

import assert from "node:assert/strict";
import { once } from "node:events";
import { request } from "node:http";
import { test } from "node:test";
import { createGateway } from "waypost/gateway";
import { connect as connectHubOnly } from "waypost/hub";
import { connected, failure, never, seeded, textOf, until } from "../support/common.mjs";
import {
  answerOf,
  bearer,
  byName,
  gatewayFor,
  LEGACY,
  META,
  MODERN,
  messagesIn,
  modern,
  post,
  postModern,
  reading,
  sessionAt,
  text,
} from "./support.mjs";

const REGION = {
  type: "object",
  properties: { region: { type: "string", "x-mcp-header": "Region" }, n: { type: "integer", "x-mcp-header": "N" } },
};
const TOOLS = { echo: { inputSchema: REGION, run: (args) => text(JSON.stringify(args)) }, hang: { run: never } };
const PING = { id: 1, method: "ping" };
const outcomeOf = ({ status, error }) => [status, error?.code];

/** `fetch` would not send another `Host`. */
async function statusWith(url, headers) {
  const sent = request(url, { method: "POST", headers: { "content-type": "application/json", ...headers } });
  const [response] = await once(sent.end(JSON.stringify({ jsonrpc: "2.0", ...PING })), "response");
  return response.resume().statusCode;
}

test("a malformed message gets the specification's error", async (t) => {
  const { url, upstream } = await gatewayFor(t, MODERN, { tools: TOOLS });
  const deep = `{"jsonrpc":"2.0","id":1,"method":"ping","params":{"a":${"[".repeat(100_000)}${"]".repeat(100_000)}}}`;
  for (const [body, status, code] of [
    ["{", 400, -32700],
    ["", 400, -32700],
    [JSON.stringify([{ jsonrpc: "2.0", ...PING }]), 400, -32600],
    [JSON.stringify(PING), 400, -32600],
    [deep, 400, -32600],
    [{ ...PING, id: null }, 400, -32600],
    [{ ...PING, id: {} }, 400, -32600],
    [{ ...PING, params: [] }, 400, -32600],
    [{ id: 1 }, 400, -32600],
    [{ id: 1, method: "nothing" }, 200, -32601],
    [{ id: 1, method: "initialize" }, 200, -32602],
    [{ id: 1, method: "tools/call", params: { name: 7 } }, 200, -32602],
    [{ id: 1, method: "tools/call", params: { name: "s__echo", arguments: [] } }, 200, -32602],
    [{ id: 1, method: "completion/complete", params: { ref: 1 } }, 200, -32602],
  ]) {
    assert.deepEqual(outcomeOf(await answerOf(post(url, body))), [status, code], JSON.stringify(body).slice(0, 80));
  }
  assert.deepEqual(outcomeOf(await answerOf(post(url, PING, { "mcp-protocol-version": "1999-01-01" }))), [400, -32022]);
  assert.equal((await post(url, PING, { "content-type": "text/plain" })).status, 415);
  assert.equal((await post(url, { method: "notifications/anything" })).status, 202);
  for (const method of ["GET", "DELETE", "PUT"]) assert.equal((await fetch(url, { method })).status, 405);
  assert.deepEqual(upstream.ran, []);
});

test("a 2026 request's headers must say what its body does", async (t) => {
  const { url, upstream } = await gatewayFor(t, MODERN, { tools: TOOLS });
  const call = async (args, headers) =>
    outcomeOf(await modern(url, "tools/call", { name: "s__echo", arguments: args }, { headers }));
  const encoded = (text) => `=?base64?${Buffer.from(text).toString("base64")}?=`;
  for (const [args, headers] of [
    [{}, { "mcp-name": "s__hang" }],
    [{}, { "mcp-method": "tools/list" }],
    [{}, { "mcp-protocol-version": LEGACY }],
    [{ region: "eu" }, {}],
    [{ region: "eu" }, { "mcp-param-region": "us" }],
    [{}, { "mcp-param-region": "eu" }],
    [{ region: "eu" }, { "mcp-param-region": "=?base64?!?=" }],
  ]) {
    assert.deepEqual(await call(args, headers), [400, -32020], JSON.stringify([args, headers]));
  }
  assert.deepEqual(upstream.ran, []);
  const headers = { "mcp-name": encoded("s__echo"), "mcp-param-region": encoded(" 東京"), "mcp-param-n": "42.0" };
  assert.deepEqual(await call({ region: " 東京", n: 42 }, headers), [200, undefined]);
  assert.equal(upstream.seen.at(-1).headers["mcp-param-region"], encoded(" 東京"));
});

test("seeded nonsense in any place of any request gets an answer, and breaks nothing", async (t) => {
  const { url } = await gatewayFor(
    t,
    MODERN,
    { tools: { echo: TOOLS.echo }, prompts: { p: { run: () => ({ messages: [] }) } } },
    { search: true },
  );
  const [random, session] = [seeded(), await sessionAt(url)];
  const pick = (list) => list[random(list.length)];
  const methods = [
    "tools/call",
    "tools/list",
    "prompts/get",
    "resources/read",
    "resources/subscribe",
    "completion/complete",
    "logging/setLevel",
    "initialize",
  ];
  const keys = [
    "name",
    "uri",
    "arguments",
    "cursor",
    "ref",
    "type",
    "level",
    "requestState",
    "inputResponses",
    "progressToken",
    "query",
    "limit",
    "address",
  ];
  const scalars = [
    null,
    true,
    -1,
    1e300,
    "",
    "\ud800",
    "é".repeat(400),
    "s__echo",
    "s__p",
    "call_tool",
    "search_tools",
    "waypost_login",
    "waypost://",
    "waypost://s/%",
    "ref/prompt",
    "a.b",
    "18446744073709551615",
    "4294967295",
  ];
  const object = (depth) =>
    Object.fromEntries(
      Array.from({ length: random(5) }, () => [
        pick(keys),
        depth > 0 && random(3) === 0 ? object(depth - 1) : pick(scalars),
      ]),
    );
  for (let round = 0; round < 1500; round++) {
    const [method, params, isModern] = [pick(methods), { ...object(2), _meta: object(0) }, random(2) === 0];
    if (isModern)
      Object.assign(params._meta, { [`${META}protocolVersion`]: MODERN, [`${META}clientCapabilities`]: object(1) });
    const name = String((method === "resources/read" ? params.uri : params.name) ?? "");
    const mirrored = {
      "mcp-protocol-version": MODERN,
      "mcp-method": method,
      "mcp-name": `=?base64?${Buffer.from(name).toString("base64")}?=`,
    };
    const { status, id, result, error } = await answerOf(
      post(url, { id: round, method, params }, isModern ? mirrored : session),
    );
    assert.ok(
      status < 500 && id === round && (result || error.message),
      JSON.stringify({ method, params, status, error }),
    );
  }
  assert.equal(textOf((await modern(url, "tools/call", { name: "s__echo" })).result), "{}");
});

test("another site's name or page is refused, and a listed page gets CORS", async (t) => {
  const page = "https://app.example.com";
  const { url, origin } = await gatewayFor(t, MODERN, {}, { origins: [page], hosts: ["mcp.example.com"] });
  for (const [headers, status] of [
    [{ host: "evil.example" }, 403],
    [{ host: "localhost.evil.example", origin: "http://localhost.evil.example" }, 403],
    [{ origin: "https://evil.example" }, 403],
    [{ origin: "http://localhost:1" }, 403],
    [{ origin: "null" }, 403],
    [{ host: "MCP.example.com:8443" }, 200],
    [{ host: "[::1]:80" }, 200],
    [{ origin }, 200],
  ]) {
    assert.equal(await statusWith(url, headers), status, JSON.stringify(headers));
  }
  const asked = await fetch(url, {
    method: "OPTIONS",
    headers: { origin: page, "access-control-request-headers": "mcp-param-x" },
  });
  assert.deepEqual([asked.status, asked.headers.get("access-control-allow-headers")], [204, "mcp-param-x"]);
  const { headers } = await post(url, PING, { origin: page });
  assert.equal(headers.get("access-control-allow-origin"), page);
  assert.match(headers.get("access-control-expose-headers"), /mcp-session-id/);
  assert.equal((await fetch(url, { method: "OPTIONS", headers: { origin: "https://evil.example" } })).status, 403);
});

test("a session is its user's, and ends when it is deleted, crowded out or idle", async (t) => {
  const { url, upstream } = await gatewayFor(
    t,
    MODERN,
    { tools: TOOLS },
    { authenticate: byName, limits: { sessions: 2 } },
  );
  const statusOf = async (session) => (await post(url, PING, session)).status;
  const [first, second] = [await sessionAt(url, bearer("ann")), await sessionAt(url, bearer("ann"))];
  assert.deepEqual([await statusOf(first), await statusOf({ ...first, ...bearer("bob") })], [200, 404]);

  const hanging = post(url, { id: "w", method: "tools/call", params: { name: "s__hang" } }, first);
  await until(() => upstream.ran.length > 0);
  assert.deepEqual(outcomeOf(await answerOf(post(url, { ...PING, id: "w" }, first))), [400, -32600]);
  await post(url, { method: "notifications/cancelled", params: { requestId: "w" } }, second);
  const third = await sessionAt(url, bearer("bob"));
  assert.deepEqual([await statusOf(first), await statusOf(second), upstream.cancelled], [200, 404, []]);
  const stream = await fetch(url, { headers: third });
  assert.equal((await sessionAt(url, bearer("cat")))["mcp-session-id"], null);

  assert.equal((await fetch(url, { method: "DELETE", headers: first })).status, 204);
  assert.deepEqual(await Array.fromAsync(messagesIn(await hanging)), []);
  await until(() => upstream.cancelled.length > 0);
  const idle = await sessionAt(url, bearer("ann"));
  t.mock.timers.enable({ apis: ["Date"], now: Date.now() + 3_700_000 });
  assert.deepEqual([await statusOf(idle), await statusOf(third)], [404, 200]);
  await stream.body.cancel();
});

test("a write goes on when a caller with a session loses its connection, and is cancelled for any other", async (t) => {
  const finish = Promise.withResolvers();
  const slow = { run: (_, { progress }) => progress({ progress: 1 }) && finish.promise };
  const { url, upstream, hub } = await gatewayFor(t, MODERN, { tools: { slow } });
  const call = { id: 1, method: "tools/call", params: { name: "s__slow", _meta: { progressToken: 1 } } };
  await (await post(url, call, await sessionAt(url))).body.cancel();
  await (await post(url, call)).body.cancel();
  await until(() => upstream.cancelled.length > 0);
  finish.resolve(text("done"));
  await until(() => hub.events.some(({ type, isError }) => type === "call_end" && isError === false));
  assert.deepEqual([upstream.ran.length, upstream.cancelled.length], [2, 1]);
});

test("bodies and open requests have caps, and a place is given back", async (t) => {
  const { url, upstream, gateway } = await gatewayFor(
    t,
    MODERN,
    { tools: TOOLS },
    { limits: { bodyBytes: 1000, requests: 2, sessions: 0 } },
  );
  assert.equal((await post(url, { ...PING, params: { pad: "x".repeat(1000) } })).status, 413);
  const endless = new ReadableStream({ pull: (controller) => controller.enqueue(new Uint8Array(100)) });
  const streamed = new Request(url, {
    method: "POST",
    headers: { "content-type": "application/json" },
    body: endless,
    duplex: "half",
  });
  assert.equal((await gateway.fetch(streamed)).status, 413);
  assert.equal((await sessionAt(url))["mcp-session-id"], null);

  const stop = new AbortController();
  const listening = await postModern(url, "subscriptions/listen", { notifications: {} }, stop);
  const hanging = postModern(url, "tools/call", { name: "s__hang" }, stop).catch(() => {});
  await until(() => upstream.ran.length > 0);
  const refused = await post(url, PING);
  assert.deepEqual([listening.status, refused.status, refused.headers.get("retry-after")], [200, 503, "1"]);
  stop.abort();
  await hanging;
  await until(async () => upstream.cancelled.length > 0 && (await post(url, PING)).ok);
});

test("a caller who does not read loses notifications, and not its result", async (t) => {
  function flood(_, { progress }) {
    for (let n = 0; n < 5000; n++) progress({ progress: n, message: "x".repeat(1000) });
    return text("done");
  }
  const { url, gateway, hub } = await gatewayFor(t, MODERN, { tools: { flood: reading(flood) } });
  const body = JSON.stringify({
    jsonrpc: "2.0",
    id: 1,
    method: "tools/call",
    params: { name: "s__flood", _meta: { progressToken: 1 } },
  });
  const send = (accept) =>
    gateway.fetch(new Request(url, { method: "POST", headers: { "content-type": "application/json", accept }, body }));
  const response = await send("*/*");
  await until(() => hub.events.some(({ type }) => type === "call_end"));
  const messages = await Array.fromAsync(messagesIn(response));
  assert.ok(messages.length < 2500, `${messages.length}`);
  assert.equal(textOf(messages.at(-1).result), "done");
  assert.equal(textOf((await (await send("application/json")).json()).result), "done");
});

test("1,000 callers at once get no error", async (t) => {
  const [all, seen] = [Promise.withResolvers(), new Set()];
  const meet = reading(
    async ({ n }) => (seen.add(n).size === 1000 ? all.resolve() : await all.promise) ?? text(`${n}`),
  );
  const { url, gateway } = await gatewayFor(t, MODERN, { tools: { meet } });
  const call = async (_, n) => {
    const body = JSON.stringify({
      jsonrpc: "2.0",
      id: 1,
      method: "tools/call",
      params: { name: "s__meet", arguments: { n } },
    });
    const { result } = await answerOf(
      gateway.fetch(new Request(url, { method: "POST", headers: { "content-type": "application/json" }, body })),
    );
    assert.equal(textOf(result), `${n}`);
  };
  await Promise.all(Array.from({ length: 1000 }, call));
});

test("a mistake in the options is named, and none that would let people in is passed over", async (t) => {
  const hub = await connected(t, { mcpServers: {} });
  const issuer = "https://id.example.com";
  for (const [options, code, message] of [
    [{ authentication: byName }, "invalid_config", /authentication is not an option/],
    [{ authenticate: null }, "invalid_config", /authenticate must be a function/],
    [{ authorize: true }, "invalid_config", /authorize must be a function/],
    [{ authorizationServers: [issuer] }, "invalid_config", /would keep nobody out/],
    [{ jwt: { issuer } }, "invalid_config", /jwt.audience is missing/],
    [{ jwt: { issuer: "http://id.example.com", audience: "a" } }, "invalid_config", /https/],
    [{ route: "none" }, "invalid_input", /no route "none"/],
    [{ route: ["a"] }, "invalid_config", /route must be a string/],
    [{ hosts: ["https://a.example"] }, "invalid_config", /hosts\[0\] is not a host's name/],
    [{ origins: ["*"] }, "invalid_config", /origins\[0\] is not a valid URL/],
    [{ limits: { body: 1 } }, "invalid_config", /limits.body is not a setting/],
    [{ agents: { a: {} } }, "invalid_config", /agents.a must be an agent/],
    [{ hub: {} }, "invalid_config", /hub must be a hub/],
    [{ hub: await connectHubOnly({ mcpServers: {} }) }, "invalid_config", /"waypost\/hub", which has no gateway/],
  ]) {
    await failure(() => createGateway({ hub, ...options }), code, message);
  }
});
