// Broken connections, and the caps on what a server can cost.

import assert from "node:assert/strict";
import { once } from "node:events";
import { Readable } from "node:stream";
import { test } from "node:test";
import { DEAD, failure, hubFor, serve, textOf, until } from "../support/common.mjs";
import { fakeServer, frame, inBothEras, text } from "../support/fake-server.mjs";

const flood = (response, piece) =>
  Readable.from(
    (function* () {
      for (;;) yield piece;
    })(),
  ).pipe(response);
const when = (fault) => (x) => x.params?.arguments?.fail && (fault(x) || true);
const stillWorks = async (hub) => assert.equal(textOf(await hub.call("s__read")), "read {}");

inBothEras((version) => {
  const BREAKS = {
    "a reset": (x) => x.request.socket.resetAndDestroy(),
    "a stream that ends with no answer": (x) => x.stream().end(": working\n\n"),
    "a gateway's 502": (x) => x.http(502, "<html>Bad gateway</html>"),
  };
  for (const [name, fault] of Object.entries(BREAKS)) {
    test(`${version}: after ${name}, a read is sent again and a write is not`, async (t) => {
      const server = await fakeServer(t, {
        version,
        on: (x, { count }) => x.tool && count("tools/call") < 3 && fault(x),
      });
      const hub = await hubFor(t, server.url);
      await failure(hub.call("s__write"), "outcome_unknown", /may or may not have run/);
      await stillWorks(hub);
      assert.deepEqual(
        server.seen.flatMap(({ tool }) => tool ?? []),
        ["write", "read", "read"],
      );
    });
  }

  test(`${version}: a call that times out or is aborted is cancelled on the server`, async (t) => {
    const closed = [];
    const server = await fakeServer(t, { version, on: when((x) => closed.push(once(x.response, "close"))) });
    const [hub, abort] = [await hubFor(t, server.url), new AbortController()];
    const aborted = failure(hub.call("s__read", { fail: true }, { signal: abort.signal }), "aborted");
    await until(() => closed.length === 1);
    abort.abort();
    await Promise.all([aborted, closed[0]]);
    if (version !== "2026-07-28") await until(() => server.count("notifications/cancelled") === 1);
    await failure(hub.call("s__read", { fail: true }, { timeoutMs: 50 }), "timeout", /50 ms/);
    await stillWorks(hub);
  });
});

test("a server that never answers is down after connectMs", async (t) => {
  const hub = await hubFor(t, { url: await serve(t, () => {}), timeouts: { connectMs: 100 } });
  assert.match(hub.status().s.error.message, /timeouts.connectMs/);
});

test("a write to a server that refuses connections is known not to have run", async (t) => {
  const { url } = await fakeServer(t);
  let target = url;
  const hub = await hubFor(t, url, { fetch: (_, init) => fetch(target, init) });
  target = DEAD;
  await failure(hub.call("s__write"), "unreachable", /ECONNREFUSED/);
  assert.equal(hub.status().s.state, "down");
  target = url;
  await hub.call("s__write");
  assert.equal(hub.status().s.state, "ready");
});

test("a Retry-After date is understood", async (t) => {
  const headers = { "retry-after": new Date(Date.now() + 3_600_000).toUTCString() };
  const server = await fakeServer(t, { on: (x) => x.tool && x.http(429, "", headers) });
  await failure((await hubFor(t, server.url)).call("s__read"), "http_error", /429/);
  assert.equal(server.count("tools/call"), 1);
});

test("a broken reply is picked up by Last-Event-ID, and the write is not sent again", async (t) => {
  let id;
  const on = (x) => {
    if (x.headers["last-event-id"] === "e1") return x.stream().end(frame({ id, result: text("resumed") }));
    if (!x.tool) return;
    id = x.id;
    return x.stream().end("id: e1\nretry: 1\ndata:\n\n");
  };
  const server = await fakeServer(t, { version: "2025-11-25", on });
  assert.deepEqual(
    [await (await hubFor(t, server.url)).call("s__write"), server.count("tools/call")],
    [text("resumed"), 1],
  );
});

test("a server that loses every session is given up on", async (t) => {
  const server = await fakeServer(t, { version: "2025-11-25", on: (x) => x.tool && x.http(404) });
  await failure((await hubFor(t, server.url)).call("s__write"), "session_expired");
  assert.equal(server.count("initialize"), 2);
});

const EXCESSES = {
  "an endless body": [(x) => flood(x.response, "z".repeat(65_536)), /limits.replyBytes \(33554432 bytes\)/],
  "an endless event": [(x) => flood(x.stream(), `data: ${"z".repeat(65_536)}\n`), /limits.replyBytes/],
  "endless comments": [(x) => flood(x.stream(), `: ${"z".repeat(65_536)}\n\n`), /limits.replyBytes/],
  "deep nesting": [
    (x) => x.http(200, `{"id":${x.id},"result":{"a":${"[".repeat(1e5)}${"]".repeat(1e5)}}}`),
    /limits.nesting \(128/,
  ],
  "endless input rounds": [
    (x) => x.result({ resultType: "input_required", requestState: "s" }),
    /limits.inputRounds \(16\)/,
  ],
};
for (const [name, [excess, message]] of Object.entries(EXCESSES)) {
  test(`${name}: the cap is named, and the hub goes on`, async (t) => {
    const hub = await hubFor(t, (await fakeServer(t, { on: when(excess) })).url);
    await failure(hub.call("s__read", { fail: true }), "limit_exceeded", message);
    await stillWorks(hub);
  });
}

test("caps can be set", async (t) => {
  const paging = await fakeServer(t, {
    on: (x) => x.method === "tools/list" && x.result({ tools: [], nextCursor: `${x.id}` }),
  });
  await failure(
    hubFor(t, { url: paging.url, required: true, limits: { pages: 3 } }),
    "limit_exceeded",
    /limits.pages \(3\)/,
  );
  assert.equal(paging.count("tools/list"), 3);
  const { url } = await fakeServer(t, { on: when((x) => x.result(text("x".repeat(2000)))) });
  for (const cap of ["replyBytes", "sharedReplyBytes"]) {
    const hub = await hubFor(t, url, {}, { limits: { [cap]: 1000 } });
    await failure(hub.call("s__read", { fail: true }), "limit_exceeded", new RegExp(`limits.${cap}`));
    await stillWorks(hub);
  }
});
