import assert from "node:assert/strict";
import { test } from "node:test";
import { until } from "../support/common.mjs";
import { fakeServer } from "../support/fake-server.mjs";
import { refused, workerFor } from "../support/worker.mjs";

const graphs = {
  read: { state: { got: "replace" }, nodes: { a: { tool: "s__read", output: "got" } }, edges: [["START", "a"]] },
};

test("a server is reached through a service binding", async (t) => {
  const server = await fakeServer(t);
  const more = { serviceBindings: { TOOLS: { external: { address: new URL(server.url).host, http: {} } } } };
  const { json } = await workerFor(t, { mcpServers: { s: { binding: "TOOLS" } }, graphs }, undefined, { more });
  assert.equal((await json("threads/t/runs", { graph: "read" })).state.got.content[0].text, "read {}");
  const { api } = await workerFor(t, { mcpServers: { s: { binding: "TOOLS" } } });
  await refused(api("tools"), 500, "invalid_config", /mcpServers.s.binding names no service binding/);
});

test("one trace id runs through the log and the servers' requests", async (t) => {
  const [server, traceId] = [await fakeServer(t), "ab".repeat(16)];
  const { json, logged } = await workerFor(t, { mcpServers: { s: { url: server.url } }, graphs });
  const run = await json("threads/t/runs", { graph: "read" }, { traceparent: `00-${traceId}-${"1".repeat(16)}-01` });
  const [request, ended] = [await until(() => logged("request")[0]), logged("run")[0]];
  assert.deepEqual([run.traceId, request.traceId, ended.traceId], Array(3).fill(traceId));
  assert.deepEqual(
    [request.route, request.status, request.user, ended.status],
    ["/threads/{thread}/runs", 200, "token", "done"],
  );
  assert.ok(JSON.stringify(server.seen.at(-1).message).includes(traceId));
});
