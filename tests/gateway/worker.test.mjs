// `/mcp` in the Worker, under its rules. It needs dist/worker.

import assert from "node:assert/strict";
import { test } from "node:test";
import { remoteAgent } from "waypost/remote";
import { failure, never, textOf, until } from "../support/common.mjs";
import { formOf } from "../support/dual-era.mjs";
import { callbackOf, protectedServer } from "../support/fake-provider.mjs";
import { fakeServer, TOOLS } from "../support/fake-server.mjs";
import { serviceFor } from "../support/service.mjs";
import { issuerFor, refused, TOKEN, workerFor } from "../support/worker.mjs";
import { ANN, appFor, calling, MIA } from "../worker/app-support.mjs";
import {
  ACCEPT,
  bearer,
  clientFor,
  ERAS,
  LEGACY,
  MODERN,
  modern,
  post,
  postModern,
  reading,
  text,
  upstreamFor,
} from "./support.mjs";

const headers = bearer(TOKEN);
const OFFERS = {
  tools: {
    read: reading((_, { progress }) => (progress({ progress: 1 }) ?? true) && text("read")),
    pay: { run: () => text("paid") },
    ask: {
      run: async (_, { ask }) =>
        text((await ask({ q: formOf("Name?", { name: { type: "string" } }) }, "s")).q.content.name),
    },
    hang: { run: never },
  },
  resources: { "x://r": { run: () => ({ text: "R" }) } },
};

async function gatewayWorker(t, { era = MODERN, worker, ...config } = {}) {
  const upstream = await upstreamFor(t, era, OFFERS);
  const s = { ...upstream.config, tools: { pay: { approval: "always" } } };
  const started = await workerFor(t, {
    mcpServers: { s },
    routing: { reads: ["s__read"] },
    worker: { gateway: true, ...worker },
    ...config,
  });
  return { ...started, upstream, url: `${started.origin}/mcp` };
}

test("it is off unless the config turns it on, and a Worker can still be mounted under /mcp", async (t) => {
  const { origin } = await workerFor(t, { mcpServers: {} });
  await refused(postModern(`${origin}/mcp`, "tools/list", {}, { headers }), 404, "not_found");
  assert.deepEqual((await (await fetch(`${origin}/mcp/oauth/client.json`)).json()).redirect_uris, [
    `${origin}/mcp/oauth/callback`,
  ]);
  const wrong = await workerFor(t, { mcpServers: {}, worker: { gateway: { serch: true } } });
  await refused(
    postModern(`${wrong.origin}/mcp`, "tools/list", {}, { headers }),
    500,
    "invalid_config",
    /worker.gateway.serch/,
  );
});

test("both eras list, call and read, and what it cannot hold open is not declared", async (t) => {
  const { url, logged, upstream } = await gatewayWorker(t);
  for (const era of ERAS) {
    const [client, reports] = [await clientFor(t, url, era, { headers }), []];
    const logging = era === MODERN ? { logging: {} } : {};
    assert.deepEqual(client.getServerCapabilities(), {
      tools: {},
      prompts: {},
      resources: {},
      completions: {},
      ...logging,
    });
    assert.deepEqual(await client.names(), ["s__read", "s__pay", "s__ask", "s__hang"]);
    assert.equal(textOf(await client.call("s__read", {}, { onprogress: (report) => reports.push(report) })), "read");
    assert.deepEqual(
      [reports, (await client.readResource({ uri: "x://r" })).contents[0].text],
      [[{ progress: 1 }], "R"],
    );
    const group = await clientFor(t, `${url}/reads`, era, { headers });
    assert.deepEqual(await group.names(), ["s__read"]);
    await assert.rejects(group.call("s__ask"), { code: -32602 });
  }
  assert.equal((await modern(url, "subscriptions/listen", { notifications: {} }, { headers })).status, 404);
  assert.equal((await fetch(url, { headers })).status, 405);
  assert.equal((await modern(`${url}/nothing`, "tools/list", {}, { headers })).status, 404);
  assert.equal(
    (await modern(url, "tools/list", {}, { headers: { ...headers, origin: "https://evil.example" } })).status,
    403,
  );
  assert.ok(
    logged("request").some(({ route, user, status }) => route === "/mcp" && user === "token" && status === 200),
  );
  assert.ok(!JSON.stringify(upstream.seen).includes(TOKEN));
});

test("a 2026 caller is asked, and its approval counts once; an older one is refused", async (t) => {
  const { url, upstream } = await gatewayWorker(t);
  const options = { headers, elicit: () => ({ action: "accept", content: { name: "Ann" } }) };
  assert.match(textOf(await (await clientFor(t, url, LEGACY, options)).call("s__pay")), /^approval_required/);
  const { requestState } = (await modern(url, "tools/call", { name: "s__pay" }, { headers })).result;
  const retry = () =>
    modern(url, "tools/call", { name: "s__pay", requestState, inputResponses: { approval: ACCEPT } }, { headers });
  const outcomes = await Promise.all(Array.from({ length: 5 }, retry));
  assert.deepEqual([outcomes.filter(({ result }) => result).length, upstream.ran], [1, ["pay"]]);
  assert.equal(textOf(await (await clientFor(t, url, MODERN, options)).call("s__ask")), "Ann");
});

test("an older server is not told that it may ask", async (t) => {
  const { url } = await gatewayWorker(t, { era: LEGACY });
  await assert.rejects(
    (await clientFor(t, url, MODERN, { headers, elicit: () => ACCEPT })).call("s__ask"),
    /capability is missing/,
  );
});

test("a caller who goes away cancels its call", async (t) => {
  const { url, upstream } = await gatewayWorker(t);
  const response = await postModern(url, "tools/call", { name: "s__hang" }, { headers });
  await response.body.cancel();
  await until(() => upstream.cancelled.length > 0);
});

test("users of the issuer get in, within worker.access and their quota", async (t) => {
  const { jwt, sign } = await issuerFor(t);
  const access = [
    { actions: ["call"], routes: ["reads"] },
    { claims: { role: "clerk" }, actions: ["call"] },
  ];
  const { url, origin, upstream } = await gatewayWorker(t, {
    worker: { jwt, access, limits: { bodyBytes: 2000, requestsPerMinute: 20 } },
  });
  const stranger = await postModern(
    `${url}/reads`,
    "tools/list",
    {},
    { headers: bearer(await sign({ sub: "ann", aud: "other" })) },
  );
  const [, address] = stranger.headers
    .get("www-authenticate")
    .match(/^Bearer error="invalid_token", resource_metadata="(.+)"$/);
  const { resource, authorization_servers } = await (await fetch(address)).json();
  assert.deepEqual([stranger.status, resource, authorization_servers], [401, `${origin}/mcp/reads`, [jwt.issuer]]);

  const as = async (claims) => ({ headers: bearer(await sign(claims)), elicit: () => ACCEPT });
  const [ann, bob] = [await as({ sub: "ann" }), await as({ sub: "bob", role: "clerk" })];
  const limited = await clientFor(t, url, MODERN, ann);
  assert.deepEqual([await limited.names(), (await limited.listResources()).resources], [["s__read"], []]);
  await assert.rejects(limited.call("s__ask"), /there is no tool "s__ask"$/);
  assert.match(textOf(await (await clientFor(t, url, MODERN, bob)).call("s__pay")), /^forbidden/);
  assert.deepEqual(upstream.ran, []);
  assert.equal(
    (await post(url, { id: 1, method: "ping", params: { pad: "x".repeat(2000) } }, bob.headers)).status,
    413,
  );
  await until(async () => (await post(url, { id: 1, method: "ping" }, bob.headers)).status === 429);
});

test("a user's login comes back to one address, whatever the route", async (t) => {
  const server = await protectedServer(t);
  const { origin } = await workerFor(t, {
    mcpServers: { s: { url: server.url } },
    routing: { all: ["s"] },
    worker: { gateway: true },
  });
  const client = await clientFor(t, `${origin}/mcp/all`, LEGACY, { headers });
  const address = await callbackOf({ url: textOf(await client.call("waypost_login")).match(/http:\S+/)[0] });
  assert.ok((await (await fetch(`${origin}/oauth/client.json`)).json()).redirect_uris.includes(address.split("?")[0]));
  assert.match(await (await fetch(address)).text(), /Copy this page's address/);
  await client.call("waypost_login", { address });
  assert.equal(textOf(await client.call("s__read")), "read {}");
});

test("the config's agent is a tool, whose thread is the user's", async (t) => {
  const { origin, server, json } = await serviceFor(t, {
    config: { worker: { gateway: { search: true, agents: ["agent"] } } },
  });
  const client = await clientFor(t, `${origin}/mcp`, MODERN, { headers, elicit: () => ACCEPT });
  assert.deepEqual(await client.names(), ["agent", "search_tools", "call_tool"]);
  assert.equal(textOf(await client.call("agent", { task: "write" })), 'Got write {"n":0}');
  assert.match(
    textOf(await (await clientFor(t, `${origin}/mcp`, LEGACY, { headers })).call("agent", { task: "write" })),
    /cannot ask the user/,
  );
  assert.deepEqual(server.ran, ["write"]);
  assert.ok((await json("threads")).threads.every(({ status }) => status === "done"));
});

test("an app's graph is a tool under its basePath, and its `authorize` has the say on approvals", async (t) => {
  const { origin } = await appFor(t, {
    vars: { AUTHORIZE: "roles" },
    config: { worker: { gateway: { agents: { support: { description: "Helps." } } } } },
  });
  const refund = async (user) => {
    const client = await clientFor(t, `${origin}/agent/mcp`, MODERN, {
      headers: bearer(JSON.stringify(user)),
      elicit: () => ACCEPT,
    });
    return client.call("support", { task: calling("refund", { amount: 500 }) });
  };
  assert.match(textOf(await refund(ANN)), /^forbidden/);
  assert.equal((await refund(MIA)).isError, undefined);
});

test("a user reviews and accepts changed tools through the API", async (t) => {
  const [server, { jwt, sign }] = [await fakeServer(t), await issuerFor(t)];
  const worker = { jwt, access: [{ actions: ["call", "read"] }] };
  const { origin, api } = await workerFor(t, { mcpServers: { s: { url: server.url, pin: true } }, worker });
  const [{ hub }, { hub: anns }] = [TOKEN, await sign({ sub: "ann" })].map((token) =>
    remoteAgent({ url: origin, token }),
  );
  await Promise.all([hub.tools(), anns.tools()]);
  server.tools = [TOOLS[0], { ...TOOLS[1], description: "New." }];
  const changes = await hub.toolChanges("s");
  assert.deepEqual(
    changes.map(({ tool, fields }) => [tool, fields]),
    [["write", ["description"]]],
  );
  await refused(api("tools/s__write", {}), 403, "tool_changed");
  await refused(api("servers/s/tool-changes/accept", { changes: null }), 400, "invalid_input");
  await failure(anns.acceptTools("s"), "forbidden");
  await hub.acceptTools("s", changes);
  assert.equal(textOf(await hub.call("s__write")), "write {}");
  assert.equal((await anns.toolChanges("s")).length, 1);
});
