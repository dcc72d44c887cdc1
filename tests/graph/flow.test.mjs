import assert from "node:assert/strict";
import { test } from "node:test";
import { setImmediate as turn } from "node:timers/promises";
import { Command, END, Send, START, StateGraph } from "waypost";
import { failure, never, seeded, until } from "../support/common.mjs";

const logs = (entry) => () => ({ log: [entry] });
const logging = () => new StateGraph({ log: "append" });
const single = (state, node, options) => new StateGraph(state).addNode("a", node, options).addEdge(START, "a");
const fails = () => {
  throw new Error("boom");
};

test("a loop stops at the step limit, and goes on", async () => {
  const graph = single({ n: "sum" }, () => ({ n: 1 }))
    .addConditionalEdges("a", ({ n }) => (n < 5 ? "a" : END))
    .compile({ maxSteps: 3 });
  const { status, reason, state, thread } = await graph.invoke();
  assert.deepEqual([status, reason, state], ["stopped", "max_steps", { n: 3 }]);
  assert.deepEqual((await graph.resume({}, { thread })).state, { n: 5 });
  assert.deepEqual(await graph.listThreads(), []);
});

test("writes apply in the order of the plan, whichever branch finishes first", async () => {
  const finished = [];
  const graph = logging()
    .addNode("work", async (n) => {
      await until(() => finished.length === 2 - n);
      finished.push(n);
      return { log: [n] };
    })
    .addConditionalEdges(START, () => [0, 1, 2].map((n) => new Send("work", n)))
    .compile();
  assert.deepEqual(
    [(await graph.invoke()).state.log, finished],
    [
      [0, 1, 2],
      [2, 1, 0],
    ],
  );
});

test("a join waits for its longest branch, and runs once", async () => {
  const graph = logging();
  for (const name of ["short", "long1", "long2", "join"]) graph.addNode(name, logs(name));
  graph.addEdge(START, "short").addEdge(START, "long1").addEdge("long1", "long2").addEdge(["short", "long2"], "join");
  assert.deepEqual((await graph.compile().invoke()).state.log, ["short", "long1", "long2", "join"]);
});

test("a Command updates and chooses", async () => {
  const graph = single({ log: "append" }, () => new Command({ update: { log: ["a"] }, goto: "c" }), {
    ends: ["b", "c"],
  });
  assert.deepEqual((await graph.addNode("b", logs("b")).addNode("c", logs("c")).compile().invoke()).state.log, [
    "a",
    "c",
  ]);
});

test("a subgraph reads shared keys, and its writes count once", async () => {
  const inner = single({ log: "append", own: "sum" }, ({ log }) => ({ log: [`after ${log}`], own: 1 })).compile();
  assert.deepEqual(
    (
      await single({ log: "append" }, inner)
        .compile()
        .invoke({ log: ["x"] })
    ).state,
    { log: ["x", "after x"] },
  );
});

test("each reducer joins writes in its own way", async () => {
  const keys = {
    r: "replace",
    a: "append",
    s: "sum",
    f: "sum",
    m: "merge",
    g: "messages",
    c: (max = 0, n) => Math.max(max, n),
  };
  const message = (id, content) => ({ id, role: "user", content });
  const update = {
    r: 2,
    a: [2],
    s: 2n ** 60n,
    f: 0.2,
    m: { b: 2 },
    g: [message("1", "new"), { id: "2", remove: true }],
    c: 3,
  };
  const input = { r: 1, a: [1], s: 1, f: 0.1, m: { a: 1, b: 1 }, g: [message("1", "old"), message("2", "x")], c: 5 };
  const { state } = await single(keys, () => update)
    .compile()
    .invoke(input);
  assert.deepEqual(state, {
    r: 2,
    a: [1, 2],
    s: 2n ** 60n + 1n,
    f: 0.1 + 0.2,
    m: { a: 1, b: 2 },
    g: [message("1", "new")],
    c: 5,
  });
});

test("bad writes are named", async () => {
  const both = single({ x: "replace" }, () => ({ x: 1 }))
    .addNode("b", () => ({ x: 2 }))
    .addEdge(START, "b");
  await failure(both.compile().invoke(), "write_conflict", /"a" and "b".*"x"/);
  await failure(
    single({ n: "sum" }, () => ({ m: 1 }))
      .compile()
      .invoke(),
    "invalid_update",
    /node "a".*no key "m"/,
  );
  await failure(
    single({ n: "sum" }, () => ({ n: "1" }))
      .compile()
      .invoke(),
    "invalid_update",
    /takes a number/,
  );
});

test("a node is retried, and its finished steps are not", async () => {
  const counts = { attempts: 0, steps: 0 };
  const node = async (_, ctx) => {
    const n = await ctx.step("count", () => ++counts.steps);
    return ++counts.attempts < 3 ? fails() : { n };
  };
  assert.equal(
    (
      await single({ n: "sum" }, node, { retry: { delayMs: 0 } })
        .compile()
        .invoke()
    ).state.n,
    1,
  );
  assert.deepEqual(counts, { attempts: 3, steps: 1 });
});

test("a timeout aborts the node and takes its failure edge", async () => {
  let signal;
  const hang = (_, ctx) => {
    signal = ctx.signal;
    return never();
  };
  const graph = single({ log: "append" }, hang, { timeoutMs: 5, onError: "mend" })
    .addNode("next", logs("next"))
    .addNode("mend", (_, ctx) => ({ log: [ctx.error.code] }))
    .addEdge("a", "next");
  assert.deepEqual([(await graph.compile().invoke()).state.log, signal.aborted], [["timeout"], true]);
});

test("a failing branch cancels its siblings, unless it is optional", async () => {
  let sibling;
  const build = (options, wait) =>
    single({ log: "append" }, () => until(() => sibling).then(fails), options)
      .addNode("b", async (_, ctx) => {
        sibling = ctx.signal;
        await wait();
        return { log: ["b"] };
      })
      .addEdge(START, "b")
      .compile();
  const error = await failure(build({}, never).invoke(), "node_failed", /node "a": boom/);
  assert.deepEqual([error.cause.message, sibling.aborted], ["boom", true]);
  const { status, state, failures } = await build({ optional: true }, turn).invoke();
  assert.deepEqual([status, state.log, failures.map(({ node }) => node)], ["done", ["b"], ["a"]]);
});

test("no more nodes run at once than `concurrency`", async () => {
  let [running, most] = [0, 0];
  const graph = new StateGraph({ n: "sum" })
    .addNode("work", async () => {
      most = Math.max(most, ++running);
      await turn();
      running--;
      return { n: 1 };
    })
    .addConditionalEdges(START, () => Array.from({ length: 20 }, () => new Send("work", {})));
  assert.deepEqual([(await graph.compile({ concurrency: 3 }).invoke()).state.n, most], [20, 3]);
});

test("compile() names unknown and unreachable nodes", async () => {
  await failure(() => single({}, fails).addEdge("a", "ghost").compile(), "invalid_graph", /no node "ghost"/);
  await failure(() => single({}, fails).addNode("island", fails).compile(), "invalid_graph", /leads to "island"/);
  await failure(
    single({}, () => {})
      .addConditionalEdges("a", () => "ghost")
      .compile()
      .invoke(),
    "invalid_graph",
    /"ghost"/,
  );
});

test("toMermaid() draws the graph, with names as text", () => {
  const graph = single({}, fails).addNode('b"]', fails).addConditionalEdges("a", fails, ['b"]', END]);
  const lines = [
    "__start__([START])",
    'n0["a"]',
    'n1["b#34;#93;"]',
    "__end__([END])",
    "__start__ --> n0",
    "n0 -.-> n1",
    "n0 -.-> __end__",
    "n1 --> __end__",
  ];
  assert.equal(graph.compile().toMermaid(), `flowchart TD\n  ${lines.join("\n  ")}\n`);
});

test("a stream tells of nodes, their own events, updates and states", async () => {
  const graph = single({ n: "sum" }, (_, ctx) => ctx.emit("hello").then(() => ({ n: 2 }))).compile();
  const events = await Array.fromAsync(graph.stream());
  assert.deepEqual(
    events.map(({ type, data, update, state }) => [type, data ?? update ?? state]),
    [
      ["node_start", undefined],
      ["custom", "hello"],
      ["update", { n: 2 }],
      ["values", { n: 2 }],
      ["end", { n: 2 }],
    ],
  );
});

test("a slow reader holds a node back, and leaving the loop cancels it", async () => {
  let [emitted, signal] = [0];
  const graph = single({}, async (_, ctx) => {
    for (signal = ctx.signal; ; emitted++) await ctx.emit("x".repeat(10_000));
  }).compile();
  for await (const _ of graph.stream({}, { thread: "t" })) {
    for (let turns = 0; turns < 200; turns++) await turn();
    break;
  }
  assert.ok(emitted > 10 && emitted < 100, `${emitted}`);
  assert.deepEqual([signal.aborted, (await graph.getState({ thread: "t" })).status], [true, "aborted"]);
});

test("an aborted run can be resumed", async () => {
  const abort = new AbortController();
  const graph = single({ n: "sum" }, () => (abort.signal.aborted ? { n: 1 } : (abort.abort() ?? never()))).compile();
  await failure(graph.invoke({}, { thread: "t", signal: abort.signal }), "aborted");
  assert.equal((await graph.resume({}, { thread: "t" })).state.n, 1);
});

test("each values event has the whole state, however its lists change", async () => {
  const random = seeded();
  const write = () => {
    const [id, value] = [`m${random(12)}`, random(1e9)];
    const messages = [
      [],
      { role: "user", content: id },
      { id, role: "user", content: `${value}` },
      [{ id, remove: true }],
    ][random(4)];
    return { messages, rows: random(2) ? [[value]] : [], last: [value], seen: { [id]: value }, steps: 1 };
  };
  const graph = new StateGraph({ messages: "messages", rows: "append", last: "replace", seen: "merge", steps: "sum" })
    .addNode("write", write)
    .addEdge(START, "write")
    .addConditionalEdges("write", ({ steps }) => (steps % 60 ? "write" : END))
    .compile();
  for (let turn = 0; turn < 3; turn++) {
    const told = [];
    for await (const { type, seq, ...event } of graph.stream({}, { thread: "t", events: ["values"] })) {
      told.unshift(structuredClone(event));
      event.state.rows.length = 0;
    }
    const history = await graph.history({ thread: "t", limit: 60 });
    assert.deepEqual(
      told,
      history.map(({ step, state }) => ({ step, state })),
    );
  }
});
