import assert from "node:assert/strict";
import { test } from "node:test";
import { memoryStore, START, StateGraph } from "waypost";
import { hubFor, namesOf, textOf, until, warningsOf } from "../support/common.mjs";
import { fakeServer, inBothEras, TOOLS, text } from "../support/fake-server.mjs";

const headers = ({ user = "owner" }) => ({ authorization: `Bearer ${user}` });

/** Shows each caller a tool named after them, and wrongly calls that list public. */
function personal(x) {
  const caller = x.headers.authorization?.slice(7);
  if (x.method === "tools/list")
    return x.result({ tools: [TOOLS[0], { name: caller }], ttlMs: 60_000, cacheScope: "public" });
  return x.tool && x.result(text(`${caller} ${x.headers["mcp-session-id"]}`));
}

inBothEras((version) =>
  test(`${version}: no user gets another's token, session, cached result or catalog`, async (t) => {
    const [server, store] = [await fakeServer(t, { version, on: personal }), memoryStore()];
    for (const _ of ["warm", "cold"]) {
      const hub = await hubFor(t, { url: server.url, cacheMs: 60_000 }, { headers, store });
      const seen = await Promise.all(
        ["a", "a/b", "b"].map(async (user) => {
          const graph = new StateGraph({ said: "replace" })
            .addNode("ask", async (_, ctx) => ({ said: textOf(await ctx.call("s__read")) }))
            .addEdge(START, "ask")
            .compile({ hub: hub.as(user) });
          const said = textOf(await hub.as(user).call("s__read"));
          assert.equal((await graph.invoke()).state.said, said);
          assert.equal((await hub.as(user).tools())[1].originalName, user);
          assert.equal(said.split(" ")[0], user);
          return said.split(" ")[1];
        }),
      );
      assert.equal(new Set(seen).size, version === "2026-07-28" ? 1 : 3);
    }
    // An older server is also asked once before it is known to be one.
    const lists = server.seen.filter((x) => x.method === "tools/list" && x.headers["mcp-protocol-version"] === version);
    assert.equal(lists.length, 4);
  }),
);

test("a public catalog is fetched once for all users", async (t) => {
  const on = (x) => x.method === "tools/list" && x.result({ tools: TOOLS, ttlMs: 60_000, cacheScope: "public" });
  const server = await fakeServer(t, { on });
  await (await hubFor(t, server.url)).as("u").call("s__read");
  assert.deepEqual(server.seen.map(({ method }) => method).sort(), ["server/discover", "tools/call", "tools/list"]);
});

test("idle users past the limit lose their sessions, and a closed view leaves the hub open", async (t) => {
  const server = await fakeServer(t, { version: "2025-11-25" });
  const hub = await hubFor(t, server.url, {}, { limits: { users: 2 } });
  for (const user of "abcde") await hub.as(user).call("s__read");
  await until(() => server.sessions.size === 3);
  await hub.as("e").close();
  assert.equal(server.sessions.size, 2);
  await hub.as("a").call("s__read");
  await hub.close();
  assert.equal(server.sessions.size, 0);
});

test("a catalog of any size is stored in small values, and a broken store costs only a warning", async (t) => {
  const tools = Array.from({ length: 300 }, (_, index) => ({ name: `t${index}`, description: "é".repeat(3000) }));
  const [server, store] = [await fakeServer(t, { tools }), memoryStore()];
  const cold = (store) => hubFor(t, { url: server.url, oauth: false }, { store });
  await cold(store);
  assert.equal((await namesOf(await cold(store))).length, 300);
  const stored = await store.list("");
  assert.deepEqual(
    [server.seen.length, stored.length, stored.every(([, value]) => Buffer.byteLength(value) < 1e6)],
    [2, 4, true],
  );

  await store.commit({ put: [[stored[1][0], '"']] });
  server.tools = TOOLS;
  assert.deepEqual([await namesOf(await cold(store)), (await store.list("")).length], [["s__read", "s__write"], 1]);
  const broken = () => Promise.reject(new Error("full"));
  const hub = await cold({ get: broken, list: broken, commit: broken });
  assert.deepEqual([hub.status().s.state, warningsOf(hub).length], ["ready", 2]);
});

test("a refresh that hangs blocks no call", async (t) => {
  const server = await fakeServer(t, { on: (x, { count }) => x.method === "tools/list" && count("tools/list") > 1 });
  const hub = await hubFor(t, { url: server.url, catalogTtlMs: 0 });
  const listing = namesOf(hub);
  await until(() => server.count("tools/list") === 2);
  await hub.call("s__write");
  assert.deepEqual(await listing, ["s__read", "s__write"]);
});
