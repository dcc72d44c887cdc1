// Each CORS fault in Chromium: what is said of it, and that the relay gets round it.

import assert from "node:assert/strict";
import { test } from "node:test";
import { servePages, startBrowser } from "../support/browser.mjs";
import { DEAD, textOf } from "../support/common.mjs";
import { callbackOf, protectedServer, redirectUrl } from "../support/fake-provider.mjs";
import { fakeServer } from "../support/fake-server.mjs";
import { TOKEN, workerFor } from "../support/worker.mjs";

const ALL = "content-type, authorization, mcp-method, mcp-name, mcp-protocol-version, mcp-session-id";
const LEGACY = "2025-11-25";
/** The test itself answers for this name. */
const NAMED = "named.test";

function policy({ allow = ALL, expose = "*", refusesOrigin } = {}) {
  return (request, response) => {
    response.setHeader("access-control-allow-origin", "*");
    response.setHeader("access-control-allow-headers", allow);
    response.setHeader("access-control-expose-headers", expose);
    if (refusesOrigin && request.headers.origin) return response.writeHead(403).end();
    return request.method === "OPTIONS" && response.end();
  };
}
const noCors = (request, response) => request.method === "OPTIONS" && response.writeHead(405).end();
const without = (name) => policy({ allow: ALL.replace(name, "other") });
const mirroring = [{ name: "write", inputSchema: { properties: { to: { type: "string", "x-mcp-header": "To" } } } }];

const FAULTS = {
  "no CORS": { cors: noCors, problem: "no_cors" },
  "a refused Origin": { cors: policy({ refusesOrigin: true }), problem: "origin_refused" },
  "a refused Mcp-Session-Id": {
    cors: without("mcp-session-id"),
    version: LEGACY,
    problem: "header_refused",
    header: "mcp-session-id",
  },
  "a refused Mcp-Name": { cors: without("mcp-name"), problem: "header_refused", header: "mcp-name" },
  "a refused header of the config": {
    cors: policy(),
    headers: { "X-Key": "k" },
    problem: "header_refused",
    header: "x-key",
  },
  "a hidden Mcp-Session-Id": {
    cors: policy({ expose: "none" }),
    version: LEGACY,
    problem: "header_not_exposed",
    header: "mcp-session-id",
  },
};

test("CORS", async (t) => {
  const [page, origin] = [await (await startBrowser(t)).newPage(), await servePages(t)];
  await page.goto(origin);

  /** Connects, and leaves `hub` and `attempt` as globals of the page. */
  const connect = (s, relay, relayToken = TOKEN, where = page) =>
    where.evaluate(
      async ([config, options]) => {
        globalThis.hub = await (await import("waypost")).connect(config, options);
        globalThis.attempt = (work) => work.catch((error) => error.toJSON());
        return { status: hub.status().s, diagnosis: await hub.diagnose("s") };
      },
      [
        { mcpServers: { s }, relay },
        { relayToken, redirectUrl },
      ],
    );
  const write = (where = page) => where.evaluate(() => attempt(hub.call("s__write", { to: "x" })));
  const relayFor = async (t, targets, origins = [origin]) =>
    `${(await workerFor(t, { mcpServers: {}, worker: { origins, relay: { targets } } })).origin}/relay`;

  for (const [name, { problem, header, headers, ...behaviour }] of Object.entries(FAULTS)) {
    await t.test(name, async (t) => {
      const server = await fakeServer(t, behaviour);
      const { diagnosis } = await connect({ url: server.url, headers });
      assert.deepEqual(
        [diagnosis.problem, diagnosis.headers, diagnosis.inferred],
        [problem, header ? [header] : [], true],
      );
      assert.equal(diagnosis.fix["Access-Control-Allow-Origin"], origin);
      assert.match(Object.values(diagnosis.fix).join(), new RegExp(header));
      const failed = await write();
      const { code, message, hint } = failed.cause ?? failed;
      assert.deepEqual(
        [code, message.endsWith(diagnosis.message), hint.includes(origin)],
        ["cors_blocked", true, true],
      );

      assert.equal(
        (await connect({ url: server.url, headers }, await relayFor(t, [server.url]))).diagnosis.relayed,
        true,
      );
      assert.deepEqual([textOf(await write()), server.ran], ['write {"to":"x"}', ["write"]]);
    });
  }

  await t.test("a sound server is not relayed, until a write needs a header that it refuses", async (t) => {
    const server = await fakeServer(t, { cors: policy(), tools: mirroring });
    assert.deepEqual((await connect({ url: server.url }, await relayFor(t, [server.url]))).diagnosis, {
      ok: true,
      relayed: false,
    });
    assert.deepEqual(
      [textOf(await write()), server.ran, server.seen.at(-1).headers["mcp-param-to"]],
      ['write {"to":"x"}', ["write"], "x"],
    );
  });

  await t.test("an unreachable server, with and without a relay", async (t) => {
    for (const relay of [undefined, await relayFor(t, [DEAD])]) {
      const { status, diagnosis } = await connect({ url: DEAD }, relay);
      assert.deepEqual(
        [status.error.code, diagnosis.problem, diagnosis.relayed],
        ["unreachable", "unreachable", false],
      );
    }
  });

  for (const [name, cors] of [
    ["a hidden WWW-Authenticate", policy({ expose: "none" })],
    ["a provider with no CORS", noCors],
  ]) {
    await t.test(name, async (t) => {
      const { url, provider } = await protectedServer(t, { cors });
      const { status, diagnosis } = await connect({ url });
      assert.ok(status.error.message.endsWith(diagnosis.message));
      if (cors !== noCors)
        assert.deepEqual([status.state, diagnosis.headers], ["login_required", ["www-authenticate"]]);

      await connect({ url }, await relayFor(t, [new URL(url).origin, provider.issuer]));
      await page.evaluate((url) => hub.finishLogin(url), await callbackOf(await page.evaluate(() => hub.login("s"))));
      assert.deepEqual(
        [textOf(await write()), provider.requests("/token", "authorization_code").length],
        ['write {"to":"x"}', 1],
      );
    });
  }

  await t.test("mixed content", async (t) => {
    const secure = await page.context().newPage();
    await secure.route(`https://${NAMED}/**`, async (route) =>
      route.fulfill({
        response: await route.fetch({ url: route.request().url().replace(`https://${NAMED}`, origin) }),
      }),
    );
    await secure.context().grantPermissions(["local-network-access"]);
    await secure.goto(`https://${NAMED}/`);
    const server = await fakeServer(t);
    // It is loopback to the relay, but not by any name that a browser trusts.
    const url = server.url.replace("127.0.0.1", "[::ffff:7f00:1]");
    const { status, diagnosis } = await connect({ url }, undefined, TOKEN, secure);
    assert.deepEqual(
      [status.error.code, diagnosis.problem, diagnosis.inferred],
      ["cors_blocked", "mixed_content", false],
    );
    await connect({ url }, await relayFor(t, [url], [`https://${NAMED}`]), TOKEN, secure);
    assert.equal(textOf(await write(secure)), 'write {"to":"x"}');
  });

  await t.test("the relay's own refusals are not taken for the server's", async (t) => {
    const { url } = await fakeServer(t, { cors: noCors });
    assert.match(
      (await connect({ url }, await relayFor(t, [url]), "wrong")).status.error.message,
      /the relay: the bearer token is wrong/,
    );
    assert.equal((await connect({ url }, await relayFor(t, []))).status.error.code, "relay_refused");
  });
});
