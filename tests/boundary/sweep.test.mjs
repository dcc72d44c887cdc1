// Puts many wrong values in every place where an app can put one. Each must be taken, or refused with a
// `WaypostError`, and must leave the wasm alive.

import assert from "node:assert/strict";
import { test } from "node:test";
import * as waypost from "waypost";
import { aiSdkTools } from "waypost/ai-sdk";
import { langchainTools } from "waypost/langchain";
import { sqliteStore } from "waypost/node";
import { startBundledWorker } from "../support/bundled-worker.mjs";
import { connected, failure, textOf } from "../support/common.mjs";
import { CONFIG, calling, serverFetch as fetch, graphOf } from "./support.mjs";

const { Command, connect, createAgent, createGraph, memoryStore, START, StateGraph, WaypostError } = waypost;

function fail() {
  throw new Error("hostile");
}

function revoked() {
  const { proxy, revoke } = Proxy.revocable({}, {});
  revoke();
  return proxy;
}

function cyclic() {
  const value = {};
  return Object.assign(value, { value });
}

/** No option takes one of these, unless it takes a function or an object of the app's. */
const NEVER_DATA = {
  function: () => {},
  symbol: Symbol("wrong"),
  NaN: Number.NaN,
  Map: new Map([["a", 1]]),
  Set: new Set(["a"]),
  promise: Promise.resolve({}),
  RegExp: /a/,
  AbortController: new AbortController(),
  "invalid date": new Date(Number.NaN),
  "throwing proxy": new Proxy({}, { get: fail, ownKeys: fail, getPrototypeOf: fail, has: fail }),
  "revoked proxy": revoked(),
  cycle: cyclic(),
};

const WRONG = {
  ...NEVER_DATA,
  null: null,
  undefined,
  true: true,
  zero: 0,
  negative: -1,
  bigint: 10n ** 30n,
  path: "./threads.db",
  list: [7],
  object: { a: 1 },
  bare: Object.create(null),
  bytes: new Uint8Array(2),
  deep: JSON.parse(`${'{"not":'.repeat(1500)}{}${"}".repeat(1500)}`),
  getter: Object.defineProperty({}, "a", { get: fail, enumerable: true }),
  "throwing toJSON": { toJSON: () => fail(), toString: fail },
};

/** Whether it was refused. */
async function isRefused(place, work) {
  try {
    await work();
    return false;
  } catch (error) {
    assert.ok(error instanceof WaypostError, `${place}: ${error?.stack}`);
    assert.notEqual(error.code, "internal", `${place}: ${error.message}`);
    return true;
  }
}

/** An object with `value` at the dotted `path`, on top of `base`. */
function withValue(base, path, value) {
  const [key, ...rest] = path.split(".");
  return { ...base, [key]: rest.length > 0 ? withValue(base?.[key], rest.join("."), value) : value };
}

const model = () => "Done.";
const node = () => ({});

async function healthy(t) {
  const hub = await connected(t, { ...CONFIG, graphs: { g: { nodes: {}, edges: [["START", "END"]] } } }, { fetch });
  t.mock.method(console, "error", () => {});
  return { hub, checkAlive: async () => assert.equal(textOf(await hub.call("s__read")), "ok") };
}

async function useHub(config, options) {
  const hub = await connect(config, options);
  await hub.call("s__read").finally(() => hub.close());
}

test("every option refuses what is not data, and survives the rest", async (t) => {
  const { hub, checkAlive } = await healthy(t);
  const graph = graphOf(node);
  const on = { thread: "t" };
  await graph.invoke({}, on);
  const agentOptions = { hub, model, tools: { a: { run: node } }, agents: { b: {} } };
  // Each has a base, a way to use it, the options that hold data, and those that may hold a function.
  const USES = {
    connect: [
      { fetch },
      (options) => useHub(CONFIG, options),
      "store storeCatalogs redirectUrl tracer",
      "fetch headers assertion relayToken onEvent beforeCall afterCall embed onElicit onSample roots env",
    ],
    config: [
      CONFIG,
      (config) => useHub(config, { fetch }),
      `mcpServers routing relay model graphs threadsPerUser timeouts.callMs limits.users ${[
        ..."url headers oauth allow deny approval trustAnnotations prefix tools tools.read.schema".split(" "),
        ..."tools.read.approval concurrency breaker cacheMs".split(" "),
      ]
        .map((key) => `mcpServers.s.${key}`)
        .join(" ")}`,
    ],
    agent: [
      agentOptions,
      (options) => createAgent(options).invoke("Go."),
      `hub store name description route maxSteps maxRepeats maxTokens searchAbove instructions
       resources leaseMs concurrency outputSchema largeResults largeResults.maxBytes tools tools.a memory handoffs middleware
       tools.a.inputSchema tools.a.annotations tools.a.repeatable agents agents.b`,
      `model model.provider model.binding tools.a.run largeResults.trim system approval onUsage tools.a.approval
       agents.b.approval agents.b.system`,
    ],
    createGraph: [{ hub, name: "g" }, (options) => createGraph(options).invoke(), "hub name store"],
    compile: [{}, (options) => graphOf(node, options).invoke({}, on), "hub store name maxSteps leaseMs concurrency"],
    addNode: [
      {},
      (options) => graphOf(node, {}, options).invoke(),
      "retry retry.attempts timeoutMs onError optional ends",
    ],
    invoke: [{}, (options) => graph.invoke({}, options), "thread signal traceparent discardPending ifBusy"],
    send: [on, (options) => graph.send("n", 1, options), "thread idempotencyKey"],
    schedule: [{ cron: "@yearly" }, (schedule) => graph.schedule(schedule, on), "id cron timezone at"],
    wake: [{}, (options) => graph.wake(options), "concurrency", "as onRun"],
    stream: [{}, (options) => Array.fromAsync(graph.stream({}, options)), "thread signal events"],
    history: [on, (options) => graph.history(options), "thread limit before"],
    fork: [on, (options) => graph.fork(options), "thread step to"],
    list: [{}, (options) => graph.listThreads(options), "after limit"],
    prune: [{ idleMs: 1e9 }, (options) => graphOf(node).pruneThreads(options), "idleMs unfinished"],
    call: [
      {},
      (options) => hub.call("s__read", {}, options),
      "signal timeoutMs approved route traceparent",
      "onProgress",
    ],
    search: [{}, (options) => hub.searchTools("read", options), "route server includeAppOnly limit"],
    resources: [{}, (options) => hub.resources(options), "server"],
    aiSdk: [{}, (options) => aiSdkTools(hub, options), "route server images"],
    langchain: [{}, (options) => langchainTools(hub, options), "route server images"],
  };
  for (const [name, [base, use, data, live = ""]] of Object.entries(USES)) {
    await use(base);
    for (const [kind, value] of Object.entries(WRONG)) {
      await isRefused(`${name}(${kind})`, () => use(value));
      for (const path of data.split(/\s+/)) {
        const place = `${name}: ${path} = ${kind}`;
        const refused = await isRefused(place, () => use(withValue(base, path, value)));
        assert.ok(refused || !(kind in NEVER_DATA), `${place} was taken`);
      }
      for (const path of live.split(" ").filter(Boolean)) {
        const place = `${name}: ${path} = ${kind}`;
        const refused = await isRefused(place, () => use(withValue(base, path, value)));
        assert.ok(refused || !["symbol", "NaN", "Map", "promise", "true", "zero"].includes(kind), `${place} was taken`);
      }
    }
    await checkAlive();
  }
});

test("no argument of any function gives a bare error or ends the wasm", async (t) => {
  const { hub, checkAlive } = await healthy(t);
  const graph = graphOf(node);
  const builder = () => new StateGraph({}).addNode("a", node);
  const methodsOf = (object) =>
    Object.entries(Object.getOwnPropertyDescriptors(Object.getPrototypeOf(object)))
      .filter(([name, { value }]) => value && name !== "constructor" && name !== "close")
      .map(([name]) => name);
  const functions = {
    ...Object.fromEntries(methodsOf(hub).map((name) => [name, (...args) => hub[name](...args)])),
    ...Object.fromEntries(methodsOf(graph).map((name) => [name, (...args) => graph[name](...args)])),
    stream: (...args) => Array.fromAsync(graph.stream(...args)),
    streamResume: (...args) => Array.fromAsync(graph.streamResume(...args)),
    addServer: (name, config) => hub.addServer(name, config),
    removeServer: (name) => name === "s" || hub.removeServer(name),
    StateGraph: (state) => new StateGraph(state),
    addNode: (name, body) => new StateGraph({}).addNode(name, body),
    addEdge: (from, to) => builder().addEdge(START, "a").addEdge(from, to).compile().invoke(),
    addConditionalEdges: (...args) =>
      builder()
        .addConditionalEdges(...args)
        .compile()
        .invoke(),
    targets: (targets) =>
      builder()
        .addConditionalEdges(START, () => "a", targets)
        .compile()
        .invoke(),
    Command: (command) => new Command(command),
    sqliteStore: (path) => typeof path === "string" || ArrayBuffer.isView(path) || sqliteStore(path),
    durableObjectStore: waypost.durableObjectStore,
    indexedDbStore: waypost.indexedDbStore,
    loginWithPopup: waypost.loginWithPopup,
    loginWithRedirect: waypost.loginWithRedirect,
    aiSdkTools,
    langchainTools,
  };
  for (const [name, use] of Object.entries(functions)) {
    for (const [kind, value] of Object.entries(WRONG)) {
      for (const args of [[value], ["s", value], ["s", "x", value], ["s", "x", {}, value]]) {
        await isRefused(`${name}, argument ${args.length} = ${kind}`, () => use(...args));
      }
    }
  }
  await checkAlive();
});

test("whatever the app's functions give or throw, the wasm lives", async (t) => {
  const { hub, checkAlive } = await healthy(t);
  const inStream = (chunk) => new Response(new ReadableStream({ pull: (stream) => stream.enqueue(chunk()) }, {}));
  const fake = (more) => ({ status: 200, url: "", headers: new Headers(), ...more });
  const span = (more) => ({ spanContext: () => ({ traceId: "a".repeat(32), spanId: "b".repeat(16) }), ...more });
  const config = { ...CONFIG, timeouts: { connectMs: 1000, callMs: 1000 }, limits: { replyBytes: 1000 } };
  const connecting = (options) => useHub(config, { fetch, ...options });
  const storing = async (method, bad) => {
    const store = memoryStore();
    await graphOf(node, { store }).invoke({}, { thread: "t" });
    const graph = graphOf(node, { store: { ...store, [method]: bad } });
    await graph.invoke({}, { thread: "t" }).finally(() => graph.listThreads());
  };
  const PLACES = {
    fetch: (bad) => connecting({ fetch: bad }),
    chunk: (bad) => connecting({ fetch: () => inStream(bad) }),
    reader: (bad) => connecting({ fetch: () => fake({ body: { getReader: bad } }) }),
    read: (bad) => connecting({ fetch: () => fake({ body: { getReader: () => ({ read: bad, cancel: bad }) } }) }),
    cancel: (bad) => connecting({ fetch: () => fake({ status: 202, body: { getReader: () => ({ cancel: bad }) } }) }),
    startSpan: (bad) => connecting({ tracer: { startSpan: bad } }),
    spanContext: (bad) => connecting({ tracer: { startSpan: () => span({ spanContext: bad }) } }),
    end: (bad) => connecting({ tracer: { startSpan: () => span({ end: bad }) } }),
    variable: (bad) =>
      useHub(
        { mcpServers: { s: { url: `\${URL}` } } },
        { fetch, env: new Proxy({}, { get: (_, key) => (key === "URL" ? bad() : undefined) }) },
      ),
    binding: (bad) =>
      useHub({ mcpServers: { s: { binding: "B" } } }, { fetch, env: Object.defineProperty({}, "B", { get: bad }) }),
    signal: (bad) =>
      hub.call("s__read", {}, { signal: { aborted: false, addEventListener: bad, removeEventListener: bad } }),
    unlisten: (bad) => {
      const signal = { aborted: false, addEventListener() {}, removeEventListener: bad };
      return Promise.all([hub.call("s__read", {}, { signal }), graphOf(node).invoke({}, { signal })]);
    },
    ...Object.fromEntries(["get", "list", "commit"].map((name) => [name, (bad) => storing(name, bad)])),
    ...Object.fromEntries(
      ["headers", "onEvent", "beforeCall", "afterCall"].map((name) => [name, (bad) => connecting({ [name]: bad })]),
    ),
    node: (bad) => graphOf(bad).invoke(),
    step: (bad) => graphOf(async (_, ctx) => ({ said: await ctx.step("s", bad) })).invoke(),
    router: (bad) => new StateGraph({}).addConditionalEdges(START, bad).compile().invoke(),
    reducer: (bad) => new StateGraph({ a: bad }).compile().invoke({ a: 1 }),
    model: (bad) => createAgent({ hub, model: { provider: bad, maxRetries: 0 } }).invoke("Go."),
    tool: (bad) => createAgent({ hub, model: calling("a"), tools: { a: { run: bad } } }).invoke("Go."),
  };
  // biome-ignore lint/suspicious/noThenProperty: a promise that misbehaves is what is tried.
  const oddPromise = Object.defineProperty(Promise.resolve(), "then", { value: () => 7 });
  for (const [name, use] of Object.entries(PLACES)) {
    for (const [kind, value] of Object.entries(WRONG)) {
      await isRefused(`${name} gives ${kind}`, () => use(() => value));
      await isRefused(`${name} throws ${kind}`, () =>
        use(() => {
          throw value;
        }),
      );
    }
    await checkAlive();
  }
  assert.ok(await isRefused("an odd promise", () => PLACES.router(() => oddPromise)));
  await checkAlive();
});

test("the common mistakes say what to do", async (t) => {
  const { hub, checkAlive } = await healthy(t);
  const signal = new AbortController();
  await failure(hub.call("s__read", {}, { signal }), "invalid_config", /^signal must be an AbortSignal, not an AbortC/);
  await failure(connect(CONFIG, { store: "threads.db" }), "invalid_config", /^store must be a store, not a string/);
  await failure(connect(CONFIG, null), "invalid_config", /^the options must be an object/);
  const unawaited = Promise.resolve(hub);
  for (const work of [
    () => createAgent({ hub: unawaited }),
    () => graphOf(node, { hub: unawaited }),
    () => aiSdkTools(unawaited),
  ])
    assert.match((await failure(work, "invalid_config", /^hub must be a hub, not a Promise/)).hint, /Await/);
  const store = { ...memoryStore(), get: async () => ({ value: "text" }) };
  await failure(
    graphOf(node, { store }).invoke({}, { thread: "t" }),
    "store_failed",
    /get\(\) must resolve to a string/,
  );
  await checkAlive();
});

test("a callback may use its hub while the core is calling it", async (t) => {
  const thrown = [];
  let hub;
  function reenter() {
    try {
      for (const view of hub ? [hub, hub.as("a"), hub.as("b")] : []) createAgent({ hub: view, model }) && view.status();
      hub?.metrics();
    } catch (error) {
      thrown.push(error);
    }
  }
  const config = { ...CONFIG, wireLog: true, alerts: { p95Ms: 0, minSamples: 1 } };
  hub = await connected(t, config, { onEvent: reenter, fetch: (...args) => reenter() ?? fetch(...args) });
  await hub.addServer("twin", { ...CONFIG.mcpServers.s, prefix: "s", unknown: 1, expectTools: ["gone"] });
  await hub.as("c").tools();
  await hub.removeServer("twin");
  await createAgent({ hub: hub.as("d"), model: calling("s__read") }).invoke("Go.");
  await hub.as("d").close();
  assert.deepEqual([thrown, textOf(await hub.call("s__read"))], [[], "ok"]);
});

test("work that is begun before a Worker's first request does not end the wasm", async (t) => {
  const origin = await startBundledWorker(t, "tests/boundary/early-worker.mjs");
  assert.deepEqual(await (await globalThis.fetch(origin)).json(), ["unsupported", "unsupported", "done"]);
});
