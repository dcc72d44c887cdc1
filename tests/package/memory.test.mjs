import assert from "node:assert/strict";
import { test } from "node:test";
import { connect, createAgent, memoryStore, START, StateGraph } from "waypost";
import { never } from "../support/common.mjs";
import { wasmMemory } from "../support/memory.mjs";

/** Large enough that a round which kept even one in ten would outgrow the memory. */
const payload = "x".repeat(50_000);
const ROUND = 200;
const config = { mcpServers: { s: { url: "http://127.0.0.1/mcp" } } };

async function fetch(_, { body }) {
  const { id, method, params } = JSON.parse(body);
  if (params.arguments?.hang) return never();
  const tools = [{ name: "read", description: payload, annotations: { readOnlyHint: true } }];
  const results = { "server/discover": { supportedVersions: ["2026-07-28"] }, "tools/list": { tools } };
  return Response.json({
    jsonrpc: "2.0",
    id,
    result: results[method] ?? { content: [{ type: "text", text: payload }] },
  });
}

async function withHub(use) {
  const hub = await connect(config, { fetch });
  await use(hub);
  await hub.close();
}

const model = ({ messages }) => (messages.length > 1 ? payload : { toolCalls: [{ name: "s__read" }] });
const graphOf = (node) =>
  new StateGraph({ said: "replace" }).addNode("node", node).addEdge(START, "node").compile({ store: memoryStore() });

const WORK = {
  "hubs that are closed": () => withHub((hub) => hub.as("user").call("s__read")),
  "calls that time out": () =>
    withHub((hub) => assert.rejects(hub.call("s__read", { hang: payload }, { timeoutMs: 1 }))),
  "agents' runs": () =>
    withHub(async (hub) => assert.equal((await createAgent({ hub, model }).invoke("Go.")).text, payload)),
  "streams that are left": async () => {
    for await (const event of graphOf(never).stream({ said: payload })) if (event.type === "node_start") break;
  },
  "runs that pause": () => graphOf((_, ctx) => ctx.interrupt(payload)).invoke({}, { thread: "t" }),
  "runs that fail": () => assert.rejects(graphOf(() => Promise.reject(new Error(payload))).invoke({ said: payload })),
  "threads that are finished": () => graphOf(() => ({ said: payload })).invoke({}, { thread: "t" }),
};

for (const [name, work] of Object.entries(WORK)) {
  test(`${name} leave nothing that grows`, async () => {
    const sizes = [];
    while (sizes.length < 4) {
      for (let done = 0; done < ROUND; done++) await work();
      sizes.push(wasmMemory().buffer.byteLength);
    }
    assert.ok(sizes[3] - sizes[0] < (ROUND * payload.length) / 10, String(sizes));
  });
}
