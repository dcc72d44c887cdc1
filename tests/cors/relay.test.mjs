import assert from "node:assert/strict";
import { once } from "node:events";
import { test } from "node:test";
import { bodyOf, serve } from "../support/common.mjs";
import { TOKEN, workerFor } from "../support/worker.mjs";

const PAGE = "https://app.example";

async function relayFor(t, relay) {
  const { origin } = await workerFor(t, { mcpServers: {}, worker: relay ? { origins: [PAGE], relay } : {} });
  return (url, { headers, ...init } = {}) =>
    fetch(`${origin}/relay?${new URLSearchParams({ url })}`, {
      headers: { origin: PAGE, "waypost-authorization": `Bearer ${TOKEN}`, ...headers },
      ...init,
    });
}

test("the relay", async (t) => {
  const seen = [];
  let handle;
  const handler = (request, response) => seen.push(request) && handle(request, response);
  const [listed, second, unlisted] = [await serve(t, handler), await serve(t, handler), await serve(t, handler)];
  const mcp = `${listed}/mcp`;
  const relay = await relayFor(t, { targets: [mcp, second] });
  const step = (name, respond, check) =>
    t.test(name, (t) => {
      [handle, seen.length] = [respond, 0];
      return check(t);
    });

  await step(
    "serves only listed origins and targets, to callers with the credential",
    (_, response) => response.end(),
    async (t) => {
      const statusOf = async (...request) => (await relay(...request)).status;
      for (const url of [
        unlisted,
        listed,
        `${mcp}x`,
        `${mcp}/../admin`,
        `${mcp}/%2e%2e/admin`,
        `${mcp}/..%2Fadmin`,
        `${mcp}/..;/admin`,
        mcp.replace("//", "//a@"),
        "",
      ]) {
        assert.equal(await statusOf(url), 403, url);
      }
      for (const origin of ["https://evil.example", "null", `${PAGE}.evil.example`])
        assert.equal(await statusOf(mcp, { headers: { origin } }), 403);
      const anonymous = { headers: { "waypost-authorization": "" } };
      assert.deepEqual([await statusOf(mcp, anonymous), (await (await relayFor(t))(mcp)).status, seen], [401, 403, []]);
      assert.equal(
        (await (await relayFor(t, { targets: [mcp], public: true }))(`${mcp}/below?a=1`, anonymous)).status,
        200,
      );
    },
  );

  await step("answers a preflight itself", assert.fail, async () => {
    const { status, headers } = await relay(mcp, {
      method: "OPTIONS",
      headers: { "waypost-authorization": "", "access-control-request-headers": "x-key" },
    });
    assert.deepEqual(
      [status, headers.get("access-control-allow-origin"), headers.get("access-control-allow-headers")],
      [204, PAGE, "x-key"],
    );
  });

  const page = (_, response) =>
    response
      .writeHead(200, { "content-type": "text/html", "set-cookie": "a=1", refresh: "0", "waypost-relay-error": "x" })
      .end("<script>");
  await step("passes no cookie or credential of its own, and serves no page", page, async () => {
    const { headers } = await relay(mcp, { headers: { cookie: "b=2", authorization: "Bearer theirs" } });
    assert.deepEqual(
      [seen[0].headers.cookie, seen[0].headers.origin, seen[0].headers.authorization],
      [undefined, undefined, "Bearer theirs"],
    );
    assert.ok(!JSON.stringify(seen[0].headers).includes(TOKEN));
    const names = ["content-type", "x-content-type-options", "set-cookie", "refresh", "waypost-relay-error"];
    assert.deepEqual(
      names.map((name) => headers.get(name)),
      ["text/plain", "nosniff", null, null, null],
    );
  });

  const redirect = async (request, response) => {
    const [to, body] = [new URL(request.url, listed).searchParams.get("to"), await bodyOf(request)];
    response.writeHead(to ? 307 : 200, to ? { location: to } : {}).end(body);
  };
  await step("checks each redirect, and drops credentials on the way to another origin", redirect, async () => {
    const post = (to) =>
      relay(`${mcp}?to=${to}`, { method: "POST", body: "hello", headers: { authorization: "a", "x-key": "k" } });
    assert.deepEqual([(await post(unlisted)).status, seen.length], [403, 1]);
    assert.equal(await (await post(second)).text(), "hello");
    assert.deepEqual(
      [seen[2].headers.authorization, seen[2].headers["x-key"], seen[2].headers["content-length"]],
      [undefined, undefined, "5"],
    );
  });

  const { promise: closed, resolve } = Promise.withResolvers();
  const echo = (request, response) => {
    resolve(once(response, "close"));
    request.pipe(response.writeHead(200, { "content-type": "text/event-stream" }), { end: false });
    // A proxy may notice that its client has gone only when it next writes.
    const heartbeat = setInterval(() => response.write(":\n"), 20);
    response.on("close", () => clearInterval(heartbeat));
  };
  await step("streams both ways, and passes on a cancellation", echo, async () => {
    const [{ readable, writable }, abort] = [new TextEncoderStream(), new AbortController()];
    const writer = writable.getWriter();
    void writer.write("first");
    const response = await relay(mcp, { method: "POST", body: readable, duplex: "half", signal: abort.signal });
    const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
    while (!(await reader.read()).value.includes("first"));
    await writer.write("second");
    while (!(await reader.read()).value.includes("second"));
    await writer.close();
    abort.abort();
    await closed;
  });
});
