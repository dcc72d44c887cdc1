import assert from "node:assert/strict";
import { test } from "node:test";
import { serve } from "waypost/node";
import { failure, until } from "../support/common.mjs";

async function serving(t, fetch, options) {
  const server = await serve({ fetch }, options);
  t.after(server.close);
  return server;
}

test("a handler gets a real request, on loopback", async (t) => {
  const { url } = await serving(t, async (request) => {
    const copy = new Request(request);
    const headers = ["a=1", "b=2"].map((cookie) => ["set-cookie", cookie]);
    return Response.json([copy.method, copy.url, copy.headers.get("x-a"), await copy.text()], { status: 201, headers });
  });
  assert.match(url, /^http:\/\/127\.0\.0\.1:\d+$/);
  const response = await fetch(`${url}/a?b=1`, { method: "PUT", headers: { "x-a": "1" }, body: "é" });
  assert.deepEqual([response.status, response.headers.getSetCookie()], [201, ["a=1", "b=2"]]);
  assert.deepEqual(await response.json(), ["PUT", `${url}/a?b=1`, "1", "é"]);
});

test("a stream flows as it is written, and hears that its client has gone", async (t) => {
  const [seen, cancel] = [{}, t.mock.fn()];
  const { url } = await serving(t, ({ signal }) => {
    seen.signal = signal;
    const start = (controller) => controller.enqueue(new TextEncoder().encode("first"));
    return new Response(new ReadableStream({ start, cancel }));
  });
  const reader = (await fetch(url, { method: "POST", body: "{}" })).body.getReader();
  assert.equal(Buffer.from((await reader.read()).value).toString(), "first");
  assert.equal(seen.signal.aborted, false);
  await reader.cancel();
  await until(() => cancel.mock.callCount() === 1 && seen.signal.aborted);
});

test("closing ends an open stream, and may be done twice", async (t) => {
  const start = (controller) => controller.enqueue(new Uint8Array(1));
  const { url, close } = await serving(t, () => new Response(new ReadableStream({ start })));
  const response = await fetch(url);
  await close();
  await assert.rejects(response.text());
});

test("what a handler throws is logged, and not shown", async (t) => {
  const logged = t.mock.method(console, "error", () => {});
  const { url } = await serving(t, () => assert.fail("a secret"));
  const response = await fetch(url);
  assert.deepEqual(
    [response.status, await response.text(), logged.mock.callCount()],
    [500, "Internal Server Error", 1],
  );
});

test("a port that is taken, and wrong options, are named", async (t) => {
  const handler = { fetch: () => new Response() };
  const { url } = await serving(t, handler.fetch);
  await failure(serve(handler, { port: Number(new URL(url).port) }), "invalid_input", /EADDRINUSE/);
  await failure(serve(handler, { port: "80" }), "invalid_config", /port must be/);
  await failure(serve(handler, { hostname: "" }), "invalid_config", /hostname must be/);
  await failure(serve(handler.fetch), "invalid_config", /must be a handler/);
});
