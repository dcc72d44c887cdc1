import assert from "node:assert/strict";
import { test } from "node:test";
import { failure, hubFor, namesOf, textOf, until } from "../support/common.mjs";
import { fakeServer } from "../support/fake-server.mjs";

const PROBE_REPLIES = {
  400: (x) => x.http(400),
  404: (x) => x.http(404, "Not found"),
  500: (x) => x.http(500, "Internal Server Error"),
  "an HTML page": (x) => x.http(200, "<html>Hello</html>", { "content-type": "text/html" }),
  "-32601": (x) => x.error(-32601, "Method not found"),
  "an empty result": (x) => x.result({}),
  "a reset": (x) => x.request.socket.destroy(),
};

/** It is sent beside the probe, and may arrive at any time or be cancelled. */
const isListedAhead = (x) => x.headers["mcp-method"] === "tools/list";

test("the tools are asked for beside server/discover, and only once", async (t) => {
  const on = async (x, { count }) => x.method === "server/discover" && void (await until(() => count("tools/list")));
  const server = await fakeServer(t, { on });
  const hub = await hubFor(t, server.url);
  assert.deepEqual(
    [hub.status().s.tools, server.seen.length, new Set(server.seen.map(({ id }) => id)).size],
    [2, 2, 2],
  );
});

test("a list that was sent ahead counts as a try, and is dropped if the server is older or has no tools", async (t) => {
  const busy = await fakeServer(t, {
    on: (x) => x.method === "tools/list" && x.http(503, "busy", { "retry-after": "0" }),
  });
  assert.deepEqual([(await hubFor(t, busy.url)).status().s.state, busy.count("tools/list")], ["down", 3]);
  const on = (x) => isListedAhead(x) && x.result({ tools: [{ name: "unasked" }] });
  assert.deepEqual(await namesOf(await hubFor(t, (await fakeServer(t, { on, version: "2025-11-25" })).url)), [
    "s__read",
    "s__write",
  ]);
  assert.deepEqual(await namesOf(await hubFor(t, (await fakeServer(t, { on, capabilities: {} })).url)), []);
});

for (const [name, reply] of Object.entries(PROBE_REPLIES)) {
  test(`a modern request answered by ${name} leads to the handshake`, async (t) => {
    const server = await fakeServer(t, {
      version: "2025-11-25",
      on: (x) => x.method === "server/discover" && reply(x),
    });
    assert.equal(textOf(await (await hubFor(t, server.url)).call("s__read")), "read {}");
    assert.deepEqual(
      server.seen.filter((x) => !isListedAhead(x)).map(({ method }) => method),
      ["server/discover", "initialize", "notifications/initialized", "tools/list", "tools/call"],
    );
  });
}

test("a downgrade is followed, and close() ends the session", async (t) => {
  const server = await fakeServer(t, { version: "2025-03-26" });
  const hub = await hubFor(t, server.url);
  assert.deepEqual(
    [hub.status().s.protocolVersion, server.seen.at(-1).headers["mcp-protocol-version"]],
    ["2025-03-26", "2025-03-26"],
  );
  await hub.close();
  assert.equal(server.sessions.size, 0);
  await failure(hub.call("s__read"), "hub_closed");
});

test("with no version in common, both sides' are named", async (t) => {
  const future = await fakeServer(t, {
    on: (x) => x.error(-32022, "No", { status: 400, data: { supported: ["2099-01-01"] } }),
  });
  await failure(
    hubFor(t, { url: future.url, required: true }),
    "unsupported_version",
    /2099-01-01.*2026-07-28, 2025-11-25/,
  );
  const old = await fakeServer(t, { version: "2025-03-26" });
  const pinned = { url: old.url, required: true, protocolVersion: "2025-11-25" };
  await failure(hubFor(t, pinned), "unsupported_version", /2025-03-26.*2025-11-25 \(pinned\)/);
  assert.equal(old.count("server/discover"), 0);
});

test("the era is remembered, and probed again when it proves wrong", async (t) => {
  const server = await fakeServer(t, { version: "2025-11-25" });
  const hub = await hubFor(t, server.url);
  server.sessions.clear();
  await hub.call("s__write");
  assert.equal(server.count("server/discover"), 1);
  for (const version of ["2026-07-28", "2025-06-18"]) {
    server.version = version;
    await hub.call("s__write");
    assert.equal(hub.status().s.protocolVersion, version);
  }
  assert.equal(server.ran.length, 3);
});

test("capabilities and instructions are kept, and only what was declared is asked for", async (t) => {
  const described = { supportedVersions: ["2026-07-28"], capabilities: { prompts: {} }, instructions: "Be brief." };
  const server = await fakeServer(t, { on: (x) => x.method === "server/discover" && x.result(described) });
  const hub = await hubFor(t, server.url);
  assert.deepEqual([hub.status().s.capabilities, hub.status().s.instructions], [{ prompts: {} }, "Be brief."]);
  assert.deepEqual([await hub.tools(), await hub.resources()], [[], []]);
  await failure(hub.readResource("s", "a://b"), "unsupported", /`resources`/);
  assert.equal(server.seen.length, 1);
});

test("only what has a handler is declared", async (t) => {
  const server = await fakeServer(t, { version: "2025-11-25" });
  for (const options of [{}, { roots: [] }]) await hubFor(t, server.url, options);
  const declared = server.seen.filter(({ method }) => method === "initialize").map(({ params }) => params.capabilities);
  assert.deepEqual(declared, [{}, { roots: {} }]);
});

test("a redirect within the origin keeps the headers, and is taken once", async (t) => {
  const on = (x) => x.request.url === "/mcp" && x.http(307, "", { location: "/mcp/" });
  const server = await fakeServer(t, { on });
  await (await hubFor(t, { url: server.url, headers: { "X-Key": "secret" } })).call("s__write");
  assert.deepEqual(
    server.seen.map(({ request, headers }) => `${request.url} ${headers["x-key"]}`).sort(),
    // The two requests that open are under way before either has been redirected.
    [...Array(2).fill("/mcp secret"), ...Array(3).fill("/mcp/ secret")],
  );
});
