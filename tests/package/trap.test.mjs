import assert from "node:assert/strict";
import { test } from "node:test";
import { createAgent, memoryStore, START, StateGraph } from "waypost";
import { aiSdkTools } from "waypost/ai-sdk";
import { connected, failure, hubFor, never, textOf, until } from "../support/common.mjs";
import { fakeServer, text } from "../support/fake-server.mjs";
import { wasmMemory } from "../support/memory.mjs";
import { file, isRunning } from "../support/programs.mjs";

const PAGE_BYTES = 1 << 16;
const TRAPPED = /wasm stopped.*unreachable/;
const huge = "x".repeat(20 << 20);

/** Takes all the address space that is left, so that a large allocation fails, which is a real trap. */
function exhaustMemory() {
  wasmMemory().grow(2 ** 32 / PAGE_BYTES - wasmMemory().buffer.byteLength / PAGE_BYTES);
}

test("a trap fails all that is in flight and ends what it held, and the next connect works", async (t) => {
  const on = (x) => x.tool && (x.params.arguments.hang || (x.params.arguments.huge && x.result(text(huge))));
  const server = await fakeServer(t, { on });
  const child = { command: process.execPath, args: [file("tests/mcp/stdio-server.mjs")] };
  const hub = await connected(t, { mcpServers: { s: { url: server.url }, child } });
  const { pids } = (await hub.call("child__about")).structuredContent;
  const signals = [];
  const graph = new StateGraph({ said: "replace" })
    .addNode("wait", (_, ctx) => (signals.push(ctx.signal) === 1 ? never() : { said: "again" }))
    .addEdge(START, "wait")
    .compile({ store: memoryStore(), leaseMs: 300 });
  const agent = createAgent({ hub, model: never });
  const inFlight = [
    hub.call("s__write", { hang: true }),
    graph.invoke({}, { thread: "t" }),
    Array.fromAsync(agent.stream("Go.")),
  ];
  const failures = inFlight.map((work) => failure(work, "internal", TRAPPED));
  const adapted = (await aiSdkTools(hub)).s__write.execute({ hang: true }, { messages: [] });
  const hanging = await until(() => signals.length > 0 && server.seen.filter(({ tool }) => tool)[1]);

  exhaustMemory();
  await Promise.all([failure(hub.call("s__read", { huge: true }), "internal", TRAPPED), ...failures]);
  await until(() => hanging.response.closed && !pids.some(isRunning));
  assert.ok(signals[0].aborted);
  assert.equal((await adapted).error.code, "outcome_unknown");
  for (const later of [() => hub.call("s__read"), () => hub.status(), () => agent.invoke("Go.")])
    assert.match((await failure(later, "internal", TRAPPED)).hint, /connect\(\) again/);
  await hub.close();

  assert.equal(textOf(await (await hubFor(t, server.url)).call("s__read")), "read {}");
  await until(async () => (await graph.getState({ thread: "t" })).status === "crashed");
  assert.equal((await graph.resume({}, { thread: "t" })).state.said, "again");
});

test("a trap under an app's node ends the run, even if the node catches it", async () => {
  const run = (node) =>
    new StateGraph({ said: "replace" }).addNode("node", node).addEdge(START, "node").compile().invoke();
  const swallowing = (_, ctx) => {
    exhaustMemory();
    ctx.emit(huge).catch(() => {});
    return { said: "fine" };
  };
  await failure(run(swallowing), "internal", TRAPPED);
  assert.equal((await run(() => ({ said: "fine" }))).state.said, "fine");
});
