import assert from "node:assert/strict";
import { test } from "node:test";
import { memoryStore, START, StateGraph } from "waypost";
import { failure, hubFor, textOf, until } from "../support/common.mjs";
import { callbackOf, logIn, protectedServer, redirectUrl } from "../support/fake-provider.mjs";
import { fakeServer, inBothEras } from "../support/fake-server.mjs";

async function setUp(t, behaviour, oauth) {
  const [server, store] = [await protectedServer(t, behaviour), memoryStore()];
  const open = () => hubFor(t, { url: server.url, oauth }, { store, redirectUrl });
  return { server, provider: server.provider, store, open, hub: await open() };
}

const refreshes = (provider) =>
  provider.requests("/token", "refresh_token").filter(({ form }) => form.refresh_token !== "none");

inBothEras((version) =>
  test(`${version}: a URL is enough, and another hub on the store finishes the login`, async (t) => {
    const { hub, open, provider, store } = await setUp(t, { version });
    assert.equal(hub.status().s.state, "login_required");
    await failure(hub.call("s__read"), "login_required");
    const [callback, other] = [await callbackOf(await hub.login("s")), await open()];
    assert.deepEqual(await other.finishLogin(callback), { server: "s" });
    assert.deepEqual([other.status().s.state, other.status().s.tools], ["ready", 2]);
    assert.equal(textOf(await hub.call("s__read")), "read {}");
    await failure(other.finishLogin(callback), "oauth_failed", /used already/);

    await other.logout("s");
    assert.deepEqual(
      provider.requests("/revoke").map(({ form }) => form.token_type_hint),
      ["refresh_token", "access_token"],
    );
    assert.deepEqual([other.status().s.state, await other.tools()], ["login_required", []]);
    assert.doesNotMatch(JSON.stringify(await store.list("")), /access-|refresh-/);
  }),
);

test("pending logins are apart from each other, and expire", async (t) => {
  const { hub, store } = await setUp(t);
  const [first, second] = [await hub.login("s"), await hub.login("s")];
  await hub.finishLogin(await callbackOf(first));
  await failure(hub.finishLogin(`${redirectUrl}?code=x&state=forged`), "oauth_failed", /unknown/);
  await hub.login("s");
  t.mock.timers.enable({ apis: ["Date"], now: Date.now() + 601_000 });
  await failure(hub.finishLogin(await callbackOf(second)), "oauth_failed", /expired/);
  await hub.login("s");
  assert.equal((await store.list("user//login/")).length, 1);
});

test("twenty calls on two hubs spend the refresh token once, and each write runs once", async (t) => {
  const { hub, open, provider, server } = await setUp(t);
  await logIn(hub);
  const hubs = [hub, await open()];
  for (const round of [1, 2]) {
    provider.tokens.clear();
    await Promise.all(Array.from({ length: 20 }, (_, n) => hubs[n % 2].call("s__write")));
    assert.deepEqual([refreshes(provider).length, server.ran.length], [round, round * 20]);
  }
});

test("a token is renewed before it expires, also when no new refresh token comes", async (t) => {
  const issue = (reply, { code }) => ({ ...reply, expires_in: "3600", refresh_token: code && reply.refresh_token });
  const { hub, provider, server } = await setUp(t, { issue });
  await logIn(hub);
  const before = server.seen.length;
  t.mock.timers.enable({ apis: ["Date"], now: Date.now() });
  for (const _ of [1, 2]) {
    t.mock.timers.tick(3_570_000);
    await hub.call("s__read");
  }
  assert.deepEqual([refreshes(provider).length, server.seen.length - before], [2, 2]);
});

test("a caller who gives up in mid-refresh does not lose the rotated token", async (t) => {
  const abort = new AbortController();
  const { hub, provider } = await setUp(t, { on: (x) => x.form.refresh_token && abort.abort() });
  await logIn(hub);
  provider.tokens.clear();
  await failure(hub.call("s__read", {}, { signal: abort.signal }), "aborted");
  await hub.call("s__read");
  assert.equal(refreshes(provider).length, 1);
});

test("a provider's outage keeps the refresh token, and its refusal asks for a login", async (t) => {
  let down = false;
  const { hub, provider } = await setUp(t, { on: (x) => down && x.send(503, "<html>") });
  await logIn(hub);
  provider.tokens.clear();
  down = true;
  await failure(hub.call("s__write"), "oauth_failed", /HTTP 503/);
  down = false;
  await hub.call("s__write");
  provider.tokens.clear();
  provider.grants.clear();
  await failure(hub.call("s__write"), "login_required");
  assert.equal(hub.status().s.state, "login_required");
});

test("a client that the provider has forgotten registers again", async (t) => {
  const { hub, provider } = await setUp(t);
  await logIn(hub);
  await logIn(hub);
  assert.equal(provider.requests("/register").length, 1);
  provider.clients.clear();
  await logIn(hub);
  assert.equal(provider.requests("/register").length, 2);
});

test("a step-up asks for old and new scopes, in any process, and only once", async (t) => {
  const { hub, open, provider } = await setUp(
    t,
    { guards: (x) => (x.tool === "write" ? "write" : true) },
    { scopes: ["read"] },
  );
  await logIn(hub);
  await failure(hub.call("s__write"), "login_required", /scope "write"/);
  await logIn(await open());
  assert.equal(provider.requests("/authorize").at(-1).form.scope, "read write");
  await hub.call("s__write");
  for (const token of provider.tokens.keys()) provider.tokens.set(token, "read");
  await failure(hub.call("s__write"), "unauthorized", /403/);
});

test("a 401 that first comes on a call pauses a run, and the write is sent after the login", async (t) => {
  const { hub, server } = await setUp(t, { guards: (x) => Boolean(x.tool) });
  const graph = new StateGraph({})
    .addNode("a", async (_, ctx) => void (await ctx.call("s__write")))
    .addEdge(START, "a")
    .compile({ hub });
  const on = { thread: "t" };
  const [first] = (await graph.invoke({}, on)).interrupts;
  const [second] = (await graph.resume({ [first.id]: {} }, on)).interrupts;
  assert.deepEqual([first.kind, first.server, second.kind], ["login", "s", "login"]);
  await logIn(hub);
  assert.deepEqual([(await graph.resume({ [second.id]: {} }, on)).status, server.ran], ["done", ["write"]]);
});

test("resource is sent as published, or as the config says", async (t) => {
  const published = (x) => ({ resource: `http://${x.headers.host}` });
  for (const resource of [undefined, "api://crm", false]) {
    const { hub, provider, server } = await setUp(
      t,
      { published },
      { resource, authorizeParameters: { audience: "a&b", state: "no" } },
    );
    await logIn(hub);
    const [{ form: asked }, { form: exchanged }] = ["/authorize", "/token"].map((path) => provider.requests(path)[0]);
    const expected = (resource ?? server.origin) || undefined;
    assert.deepEqual([asked.resource, exchanged.resource, asked.audience], [expected, expected, "a&b"]);
  }
});

test("an issuer's last slash, and a token reply as a form, are accepted", async (t) => {
  const on = (x) => x.path === "/token" && x.send(200, `${new URLSearchParams(x.token()[1])}`);
  const { hub } = await setUp(t, { on, metadata: ({ issuer }) => ({ issuer: `${issuer}/` }) });
  await logIn(hub);
  assert.equal(hub.status().s.state, "ready");
});

test("an error under status 200 is shown with what was sent", async (t) => {
  const on = (x) => x.path === "/token" && x.send(200, "error=bad_verification_code&error_description=Too+late");
  const { hub } = await setUp(t, { on }, { clientId: "mine", scopes: ["a", "b"] });
  const message =
    /Token exchange failed: bad_verification_code Too late.*client id "mine", scope "a b", resource "http/;
  await failure(logIn(hub), "oauth_failed", message);
});

test("failed discovery lists what was tried", async (t) => {
  const { hub } = await setUp(t, { on: (x) => x.send(404) });
  await failure(
    hub.login("s"),
    "oauth_failed",
    /oauth-authorization-server: HTTP 404\n.*openid-configuration: HTTP 404$/,
  );
});

test("no token or code shows in an error, an event or a status, even if servers echo it", async (t) => {
  let echo = false;
  const on = (x) => echo && x.path !== "/authorize" && x.form.client_id && x.send(500, JSON.stringify(x.form));
  const { hub, provider } = await setUp(t, { on });
  await logIn(hub);
  const callback = await callbackOf(await hub.login("s"));
  echo = true;
  provider.tokens.clear();
  const errors = [
    await failure(hub.call("s__read"), "oauth_failed", /\[hidden\]/),
    await failure(hub.finishLogin(callback), "oauth_failed", /\[hidden\]/),
  ];
  await hub.logout("s");
  await until(() => hub.events.some(({ message }) => message?.includes("[hidden]")));
  const shown = JSON.stringify([errors, errors.map(({ stack }) => stack), hub.events, hub.status()]);
  for (const secret of provider.secrets) assert.ok(!shown.includes(secret), secret);
});

test("a function gives headers for each request, and then a 401 is no call for a login", async (t) => {
  const server = await fakeServer(t, {
    on: (x) => x.headers.authorization === "Bearer revoked-token" && x.http(401, "revoked-token"),
  });
  let token = "first-token";
  const hub = await hubFor(t, server.url, {
    headers: async ({ server }) => ({ Authorization: `Bearer ${token}`, For: server }),
  });
  token = "second-token";
  await hub.call("s__read");
  assert.deepEqual(
    [server.seen.at(-1).headers.authorization, server.seen.at(-1).headers.for],
    ["Bearer second-token", "s"],
  );
  token = "revoked-token";
  await failure(hub.call("s__read"), "unauthorized", /401: \[hidden\]/);
});
