// Who may use the gateway, and their own logins to the servers behind it.

import assert from "node:assert/strict";
import { test } from "node:test";
import { connected, textOf } from "../support/common.mjs";
import { callbackOf, protectedServer } from "../support/fake-provider.mjs";
import { issuerFor } from "../support/worker.mjs";
import {
  ACCEPT,
  bearer,
  byName,
  clientFor,
  ERAS,
  gatewayFor,
  LEGACY,
  MODERN,
  modern,
  postModern,
  served,
  text,
} from "./support.mjs";

const TOOLS = Object.fromEntries(["read", "pay"].map((name) => [name, { run: () => text(name) }]));
const linkIn = (result) => ({ url: textOf(result).match(/http:\S+/)[0] });

test("a stranger is told where to get a token, and only one for this gateway is taken", async (t) => {
  const { sign, jwt } = await issuerFor(t);
  const resource = "https://mcp.example.com/team/mcp";
  const { url, origin, upstream } = await gatewayFor(
    t,
    MODERN,
    { tools: TOOLS },
    { jwt: { issuer: jwt.issuer }, url: resource, scopes: ["mcp"] },
  );
  const challengeTo = async (headers) => {
    const response = await postModern(url, "tools/list", {}, { headers });
    assert.equal(response.status, 401);
    return response.headers.get("www-authenticate");
  };
  const terms =
    'resource_metadata="https://mcp.example.com/.well-known/oauth-protected-resource/team/mcp", scope="mcp"';
  assert.equal(await challengeTo(), `Bearer ${terms}`);
  for (const claims of [
    { aud: "https://other.example.com/mcp" },
    { aud: resource, exp: 1 },
    { aud: resource, iss: "https://evil.example" },
  ]) {
    assert.equal(
      await challengeTo(bearer(await sign({ sub: "ann", ...claims }))),
      `Bearer error="invalid_token", ${terms}`,
    );
  }
  assert.deepEqual(await (await fetch(`${origin}/.well-known/oauth-protected-resource/team/mcp`)).json(), {
    resource,
    resource_name: "waypost",
    authorization_servers: [jwt.issuer],
    scopes_supported: ["mcp"],
    bearer_methods_supported: ["header"],
  });
  const token = await sign({ sub: "ann", aud: resource });
  const headers = { ...bearer(token), cookie: "a=secret" };
  assert.equal(textOf((await modern(url, "tools/call", { name: "s__read" }, { headers })).result), "read");
  assert.doesNotMatch(JSON.stringify(upstream.seen), new RegExp(`${token}|secret|authorization`));
});

test("an `authenticate` that throws or names nobody lets nobody in", async (t) => {
  const logged = t.mock.method(console, "error", () => {});
  const answers = [
    () => assert.fail("a secret"),
    () => ({}),
    () => ({ id: "" }),
    () => true,
    () => ({ id: "x".repeat(300) }),
  ];
  const { url, origin } = await gatewayFor(t, MODERN, {}, { authenticate: () => answers.shift()() });
  while (answers.length > 0) {
    const { status, error } = await modern(url, "tools/list");
    assert.deepEqual([status, error.message], [401, "the request is not signed in"]);
  }
  assert.equal(logged.mock.callCount(), 5);
  assert.equal((await fetch(`${origin}/.well-known/oauth-protected-resource/mcp`)).status, 404);
});

test("`authorize` decides what a user sees, calls and approves", async (t) => {
  t.mock.method(console, "error", () => {});
  const asked = [];
  function authorize(request) {
    asked.push(request);
    if (request.user.id === "broken") throw new Error("no directory");
    return (
      request.user.id === "admin" ||
      (request.user.id === "clerk" ? !request.approved : request.tool === "s__read" || "yes")
    );
  }
  const server = { tools: { pay: { approval: "always" } } };
  const { url, upstream } = await gatewayFor(t, MODERN, { tools: TOOLS }, { server, authenticate: byName, authorize });
  const as = (user) => clientFor(t, url, LEGACY, { headers: bearer(user), elicit: () => ACCEPT });
  const [admin, clerk, guest, broken] = await Promise.all(["admin", "clerk", "guest", "broken"].map(as));
  assert.deepEqual(await Promise.all([admin, guest, broken].map((client) => client.names())), [
    ["s__read", "s__pay"],
    ["s__read"],
    [],
  ]);
  for (const name of ["s__pay", "s__pya"])
    await assert.rejects(guest.call(name), new RegExp(`there is no tool "${name}"$`));
  assert.match(textOf(await clerk.call("s__pay")), /^forbidden/);
  assert.equal(textOf(await admin.call("s__pay")), "pay");
  assert.deepEqual(asked.at(-1), {
    user: { id: "admin", claims: {} },
    action: "call",
    server: "s",
    tool: "s__pay",
    approved: true,
  });
  assert.deepEqual(upstream.ran, ["pay"]);
});

async function beforeProtected(t, options) {
  const server = await protectedServer(t);
  return {
    server,
    ...(await served(t, { hub: await connected(t, { mcpServers: { s: { url: server.url } } }), ...options })),
  };
}

for (const era of ERAS) {
  test(`${era}: a user gets a link to a server's login, which only they can finish`, async (t) => {
    const { url, server } = await beforeProtected(t, { authenticate: byName });
    const [ann, bob] = await Promise.all(
      ["ann", "bob"].map((user) => clientFor(t, url, era, { headers: bearer(user) })),
    );
    assert.deepEqual(await ann.names(), ["waypost_login"]);
    const refused = await ann.call("s__read");
    assert.equal(refused._meta["waypost/error"], "login_required");
    const callback = await callbackOf(linkIn(refused));
    assert.ok(callback.startsWith(`${url}/oauth/callback?`));

    assert.equal((await fetch(callback, { headers: bearer("bob") })).status, 400);
    assert.equal((await bob.call("waypost_login", { address: callback })).isError, true);
    assert.match(await (await fetch(callback)).text(), /Copy this page's address/);
    assert.deepEqual(server.provider.requests("/token"), []);

    assert.match(textOf(await ann.call("waypost_login", { address: callback })), /logged in to "s"/);
    assert.deepEqual([await ann.names(), await bob.names()], [["s__read", "s__write"], ["waypost_login"]]);
    const own = await callbackOf(linkIn(await bob.call("waypost_login")));
    assert.match(await (await fetch(own, { headers: bearer("bob") })).text(), /You are logged in/);
    for (const client of [ann, bob]) assert.equal(textOf(await client.call("s__read")), "read {}");
    const tokens = server.seen.filter(({ tool }) => tool).map(({ headers }) => headers.authorization);
    assert.equal(new Set(tokens.filter((token) => token.startsWith("Bearer access-"))).size, 2);
  });
}

test("with no sign-in the browser finishes a login, and `authorize` can forbid one", async (t) => {
  const client = await clientFor(t, (await beforeProtected(t)).url, LEGACY);
  assert.equal(
    (await fetch(await callbackOf(linkIn(await client.call("waypost_login", { server: "s" }))))).status,
    200,
  );
  assert.deepEqual(await client.names(), ["s__read", "s__write"]);

  const { url, server } = await beforeProtected(t, { authorize: ({ action }) => action !== "login" });
  const forbidden = await clientFor(t, url, LEGACY);
  assert.deepEqual(await forbidden.names(), []);
  for (const name of ["s__read", "waypost_login"])
    assert.equal((await forbidden.call(name, { server: "s" })).isError, true);
  assert.deepEqual(server.provider.requests("/register"), []);
});
