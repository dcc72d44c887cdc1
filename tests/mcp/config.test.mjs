import assert from "node:assert/strict";
import { test } from "node:test";
import { connect } from "waypost";
import { failure, hubFor } from "../support/common.mjs";
import { fakeServer } from "../support/fake-server.mjs";

const reference = (name) => `\${${name}}`;

test("a mistake is named by its path", async () => {
  const url = "http://127.0.0.1:2";
  const MISTAKES = [
    [{}, /mcpServers.s needs a `url` or a `command`/],
    [{ url, timeouts: { callMs: "soon" } }, /mcpServers.s.timeouts.callMs must be a number/],
    [{ url, denny: ["x"] }, /mcpServers.s.denny is not a setting/],
    [{ url, headers: { Key: reference("UNSET") } }, /mcpServers.s.headers.Key uses the variable UNSET/],
    [{ url, headers: { Key: "a\nb" } }, /line break/],
  ];
  for (const [s, message] of MISTAKES) await failure(connect({ mcpServers: { s } }), "invalid_config", message);
});

test("variables are filled in, and never shown", async (t) => {
  const server = await fakeServer(t, { on: (x) => x.tool && x.http(400, `I was given ${x.headers.authorization}`) });
  const headers = { Authorization: `Bearer ${reference("KEY")}`, Region: reference("REGION:-eu") };
  const hub = await hubFor(t, { url: server.url, headers }, { env: { KEY: "very-secret" } });
  await failure(hub.call("s__read"), "http_error", /given Bearer \[hidden\]$/);
  assert.deepEqual([server.seen[0].headers.authorization, server.seen[0].headers.region], ["Bearer very-secret", "eu"]);
});

test("deny and approval bind direct calls", async (t) => {
  const server = await fakeServer(t);
  const hub = await hubFor(t, { url: server.url, deny: ["r*"], approval: "writes" });
  assert.deepEqual(
    (await hub.tools()).map(({ name }) => name),
    ["s__write"],
  );
  await failure(hub.call("s__read"), "tool_denied");
  await failure(hub.call("s__write"), "approval_required");
  await hub.call("s__write", {}, { approved: true });
  assert.deepEqual(server.ran, ["write"]);
});
