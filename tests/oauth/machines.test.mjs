// Grants that need no person.

import assert from "node:assert/strict";
import { test } from "node:test";
import { exportJWK, exportPKCS8, generateKeyPair, jwtVerify } from "jose";
import { memoryStore } from "waypost";
import { failure, hubFor } from "../support/common.mjs";
import { protectedServer } from "../support/fake-provider.mjs";

async function setUp(t, oauth, behaviour, options) {
  const { url, provider } = await protectedServer(t, behaviour);
  provider.clients.add("robot");
  const config = { grant: "client_credentials", issuer: provider.issuer, clientId: "robot", ...oauth };
  return { provider, hub: await hubFor(t, { url, required: true, oauth: config }, options) };
}

test("a secret is sent by exactly one method, and is never stored", async (t) => {
  for (const method of ["client_secret_basic", "client_secret_post"]) {
    const [store, metadata] = [memoryStore(), () => ({ token_endpoint_auth_methods_supported: [method] })];
    const { provider } = await setUp(t, { clientSecret: "a:b c+secret" }, { metadata }, { store });
    const [{ form, headers }] = provider.requests("/token");
    const basic = `Basic ${btoa("robot:a%3Ab%20c%2Bsecret")}`;
    assert.deepEqual(
      [headers.authorization, form.client_secret],
      method.endsWith("basic") ? [basic, undefined] : [undefined, "a:b c+secret"],
    );
    assert.doesNotMatch(JSON.stringify(await store.list("")), /\+secret/);
  }
});

test("private_key_jwt signs with a PEM or a JWK, of any usual kind", async (t) => {
  for (const signingAlgorithm of ["ES256", "ES512", "RS256", "PS384", "EdDSA"]) {
    const pair = await generateKeyPair(signingAlgorithm, { extractable: true });
    for (const privateKey of [
      (await exportPKCS8(pair.privateKey)).replaceAll("\n", "\\n"),
      await exportJWK(pair.privateKey),
    ]) {
      const { provider } = await setUp(t, { privateKey, signingAlgorithm });
      const { payload } = await jwtVerify(provider.requests("/token")[0].form.client_assertion, pair.publicKey);
      assert.deepEqual([payload.sub, payload.aud], ["robot", provider.issuer]);
    }
  }
  await failure(setUp(t, { privateKey: "not a key" }), "oauth_failed", /oauth.privateKey is not a JWK/);
});

test("a new token is fetched once for all calls, with a fresh assertion", async (t) => {
  let made = 0;
  const { hub, provider } = await setUp(t, { grant: "jwt_bearer" }, {}, { assertion: () => `jwt-${++made}` });
  provider.tokens.clear();
  await Promise.all(Array.from({ length: 10 }, () => hub.call("s__write")));
  assert.deepEqual(
    provider.requests("/token").map(({ form }) => form.assertion),
    ["jwt-1", "jwt-2"],
  );
});

test("a server that refuses every token is not asked for ever", async (t) => {
  const on = (x) => x.path === "/token" && x.send(200, { access_token: crypto.randomUUID() });
  await failure(setUp(t, { clientSecret: "some-secret" }, { on }), "unauthorized", /401: Bearer \[hidden\]/);
});
