// No request leaves this process: `fetch` is a stand-in, which notes the addresses that it is asked for.

import assert from "node:assert/strict";
import { test } from "node:test";
import { connect, memoryStore } from "waypost";
import { failure, hubFor } from "../support/common.mjs";
import { callbackOf, logIn, protectedServer, redirectUrl } from "../support/fake-provider.mjs";
import { fakeServer } from "../support/fake-server.mjs";

const [SERVER, ISSUER] = ["https://mcp.example/mcp", "https://id.example"];

async function loginAt({ named, issuer = ISSUER, metadata, redirect, oauth }) {
  const asked = [];
  async function fetch(url) {
    asked.push(url);
    if (url === SERVER)
      return new Response("", {
        status: 401,
        headers: named && { "www-authenticate": `Bearer resource_metadata="${named}"` },
      });
    if (url.includes("protected-resource")) return Response.json({ resource: SERVER, authorization_servers: [issuer] });
    if (redirect) return Response.redirect(redirect, 302);
    const endpoints = {
      authorization_endpoint: `${ISSUER}/a`,
      token_endpoint: `${ISSUER}/t`,
      registration_endpoint: `${ISSUER}/r`,
    };
    return Response.json({
      issuer,
      client_id: "c",
      code_challenge_methods_supported: ["S256"],
      ...endpoints,
      ...metadata,
    });
  }
  const hub = await connect({ mcpServers: { s: { url: SERVER, oauth } } }, { fetch, redirectUrl });
  const outcome = await hub.login("s").catch((error) => error);
  await hub.close();
  return { ...outcome, message: outcome.message, origins: [...new Set(asked.map((url) => new URL(url).origin))] };
}

const FORBIDDEN = [
  ..."localhost app.localhost. 127.1 0x7f000001 0.0.0.0 10.1.2.3 172.31.0.1 192.168.1.1 169.254.0.9 100.64.0.1 [::1] [::ffff:10.0.0.1] [fd00::1] [fe80::1]"
    .split(" ")
    .map((host) => `https://${host}`),
  "http://plain.example",
  "http://127.0.0.1",
];

test("a public server cannot point any step at a private or plain address", async () => {
  assert.match((await loginAt({})).url, /^https:\/\/id.example\/a\?/);
  for (const bad of FORBIDDEN) {
    const endpoints = ["authorization", "token", "registration"].map((name) => ({
      metadata: { [`${name}_endpoint`]: bad },
    }));
    for (const setup of [{ named: bad }, { issuer: bad }, { redirect: bad }, ...endpoints]) {
      const { message, origins } = await loginAt(setup);
      assert.match(message, /refused the address/, JSON.stringify(setup));
      assert.deepEqual(
        origins.filter((origin) => !["https://mcp.example", ISSUER].includes(origin)),
        [],
      );
    }
  }
  assert.match((await loginAt({ metadata: { authorization_endpoint: "javascript:alert(1)" } })).message, /refused/);
});

test("a provider must say that it has PKCE, unless the config vouches for it", async () => {
  const metadata = { code_challenge_methods_supported: undefined };
  assert.match((await loginAt({ metadata })).message, /PKCE/);
  assert.match((await loginAt({ metadata, oauth: { assumePkce: true } })).url, /code_challenge_method=S256/);
});

test("a configured secret goes only to the configured issuer", async () => {
  const client = { clientId: "c", clientSecret: "very-secret" };
  await failure(loginAt({ oauth: client }), "invalid_config", /oauth.issuer is missing/);
  const { message, origins } = await loginAt({ oauth: { ...client, issuer: "https://mine.example" } });
  assert.deepEqual([/none fits oauth.issuer/.test(message), origins], [true, ["https://mcp.example"]]);
});

test("a token goes only to the server that it was issued for", async (t) => {
  const [elsewhere, store] = [await fakeServer(t), memoryStore()];
  const { url } = await protectedServer(t);
  const redirectsCalls = (to, init) =>
    to === url && init.body.includes("tools/call") ? Response.redirect(elsewhere.url, 307) : fetch(to, init);
  const hub = await hubFor(t, url, { store, redirectUrl, fetch: redirectsCalls });
  await logIn(hub);
  await hub.call("s__read");
  const moved = await hubFor(t, elsewhere.url, { store, redirectUrl });
  await failure(moved.finishLogin(await callbackOf(await hub.login("s"))), "oauth_failed");
  assert.deepEqual([elsewhere.ran, elsewhere.seen.filter(({ headers }) => headers.authorization)], [["read"], []]);
});
