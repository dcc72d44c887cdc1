// `examples/gateway-sign-in` in workerd: the official client signs in through Cloudflare's provider. It needs dist/worker.

import assert from "node:assert/strict";
import { request as send } from "node:http";
import { test } from "node:test";
import { auth } from "@modelcontextprotocol/client";
import { unstable_getMiniflareWorkerOptions } from "wrangler";
import { startBundledWorker } from "../support/bundled-worker.mjs";
import { serve, textOf } from "../support/common.mjs";
import { callbackOf, protectedServer } from "../support/fake-provider.mjs";
import { file } from "../support/programs.mjs";
import { bearer, clientFor, LEGACY, MODERN, postModern } from "./support.mjs";

const REDIRECT = "http://127.0.0.1:1/callback";
const DOCUMENT = "https://client.example.com/metadata.json";
const METADATA = { client_name: "<b>Desk</b>", redirect_uris: [REDIRECT], token_endpoint_auth_method: "none" };

const basic = (name) => ({ authorization: `Basic ${btoa(`${name}:pw-${name}`)}` });

/** The Worker must know its origin before it has a port, so a proxy that has one stands in front. */
async function recipeFor(t, server) {
  let inner;
  const origin = await serve(t, (request, response) => {
    const { method, headers, url } = request;
    const relay = (reply) => reply.pipe(response.writeHead(reply.statusCode, reply.headers));
    request.pipe(send(`${inner}${url}`, { method, headers }, relay).on("error", () => response.destroy()));
  });
  const { workerOptions } = unstable_getMiniflareWorkerOptions(file("examples/gateway-sign-in/wrangler.jsonc"));
  const WAYPOST_CONFIG = { ...workerOptions.bindings.WAYPOST_CONFIG, mcpServers: { s: { url: server.url } } };
  const fetched = [];
  async function outboundService(request) {
    fetched.push(request.url);
    if (request.url === DOCUMENT) return Response.json({ client_id: DOCUMENT, ...METADATA });
    assert.equal(new URL(request.url).hostname, "127.0.0.1");
    const { method, body } = request;
    const headers = [...request.headers].filter(([name]) => !["host", "content-length", "connection"].includes(name));
    return fetch(request.url, { method, headers, body: body && (await request.text()), redirect: "manual" });
  }
  const { compatibilityFlags, durableObjects } = workerOptions;
  inner = await startBundledWorker(t, "examples/gateway-sign-in/index.js", {
    ...{ compatibilityFlags, durableObjects, outboundService, kvNamespaces: ["OAUTH_KV"] },
    bindings: { WAYPOST_CONFIG, ORIGIN: origin, PEOPLE: "ann:pw-ann\nbob:pw-bob" },
  });
  return { url: `${origin}/mcp`, fetched };
}

/** Plays the browser on the consent page, and gives the query that it comes back with. */
async function consent(address, name, answer) {
  assert.equal((await fetch(address, { headers: { authorization: `Basic ${btoa(`${name}:wrong`)}` } })).status, 401);
  const page = await fetch(address, { headers: basic(name) });
  const html = await page.text();
  assert.match(html, /&lt;b&gt;Desk&lt;\/b&gt; wants to use your tools/);
  const cookie = page.headers
    .getSetCookie()
    .map((line) => line.split(";")[0])
    .join("; ");
  const body = new URLSearchParams({ handle: html.match(/name="handle" value="([^"]+)"/)[1], answer });
  const sent = await fetch(address, { method: "POST", headers: { ...basic(name), cookie }, body, redirect: "manual" });
  return new URL(sent.headers.get("location")).searchParams;
}

/** What the official client keeps of a sign-in, once the person has given this answer. */
async function signIn(serverUrl, name, { clientMetadataUrl, answer = "yes" } = {}) {
  const kept = {};
  const keeping = (getter, setter) => ({
    [getter]: () => kept[getter],
    [setter]: (value) => void Object.assign(kept, { [getter]: value }),
  });
  const provider = {
    redirectUrl: REDIRECT,
    clientMetadata: METADATA,
    clientMetadataUrl,
    ...keeping("clientInformation", "saveClientInformation"),
    ...keeping("tokens", "saveTokens"),
    ...keeping("codeVerifier", "saveCodeVerifier"),
    ...keeping("discoveryState", "saveDiscoveryState"),
    redirectToAuthorization: async (address) =>
      void Object.assign(kept, { query: await consent(address, name, answer) }),
  };
  assert.equal(await auth(provider, { serverUrl }), "REDIRECT");
  const { code, iss } = Object.fromEntries(kept.query);
  if (code) assert.equal(await auth(provider, { serverUrl, authorizationCode: code, iss }), "AUTHORIZED");
  return { ...kept, authProvider: provider };
}

test("clients sign in by registering or by a metadata document, and each user then logs in to a server", async (t) => {
  const server = await protectedServer(t);
  const { url, fetched } = await recipeFor(t, server);
  for (const headers of [{}, bearer("made-up"), basic("ann")]) {
    const refused = await postModern(url, "tools/list", {}, { headers });
    assert.equal(refused.status, 401);
    assert.match(refused.headers.get("www-authenticate"), /resource_metadata="/);
  }
  assert.equal((await signIn(url, "ann", { answer: "no" })).query.get("error"), "access_denied");

  const [ann, bob] = [await signIn(url, "ann"), await signIn(url, "bob", { clientMetadataUrl: DOCUMENT })];
  assert.notEqual(ann.clientInformation.client_id, DOCUMENT);
  assert.deepEqual([bob.clientInformation.client_id, fetched.includes(DOCUMENT)], [DOCUMENT, true]);
  const clients = [await clientFor(t, url, LEGACY, ann), await clientFor(t, url, MODERN, bob)];
  for (const [client, own, other] of [
    [clients[0], "ann", "bob"],
    [clients[1], "bob", "ann"],
  ]) {
    assert.deepEqual(await client.names(), ["waypost_login"]);
    const callback = await callbackOf({ url: textOf(await client.call("s__read")).match(/http:\S+/)[0] });
    assert.equal((await fetch(callback, { headers: basic(other) })).status, 400);
    assert.equal((await fetch(callback, { headers: basic(own) })).status, 200);
    assert.equal(textOf(await client.call("s__read")), "read {}");
  }
  const sent = JSON.stringify([...server.seen, ...server.provider.seen].map(({ headers }) => headers));
  for (const { tokens } of [ann, bob]) assert.ok(!sent.includes(tokens.access_token));
});
