import assert from "node:assert/strict";
import { test } from "node:test";
import { tool } from "@langchain/core/tools";
import { Command, MemorySaver, MessagesAnnotation, START, StateGraph } from "@langchain/langgraph";
import { ToolNode, toolsCondition } from "@langchain/langgraph/prebuilt";
import { ChatOpenAI } from "@langchain/openai";
import { langchainTools } from "waypost/langchain";
import { until } from "../support/common.mjs";
import { text } from "../support/fake-server.mjs";
import { BIG, PNG, SHOWN, shop } from "./support/shop.mjs";

const ASKED = { messages: [{ role: "user", content: "Go." }] };
const on = { configurable: { thread_id: "t" } };

async function graphOf({ hub, model }, { checkpointer = new MemorySaver(), own = [], ...policies } = {}) {
  const tools = [...(await langchainTools(hub)), ...own];
  const configuration = { baseURL: model.baseURL };
  // A streaming model would download a vocabulary to count tokens with.
  const chat = new ChatOpenAI({ model: "scripted", apiKey: "none", configuration, disableStreaming: true });
  return new StateGraph(MessagesAnnotation)
    .addNode("model", async ({ messages }) => ({ messages: [await chat.invoke(messages, { tools })] }))
    .addNode("tools", new ToolNode(tools, { handleToolErrors: false }), policies)
    .addEdge(START, "model")
    .addConditionalEdges("model", toolsCondition)
    .addEdge("tools", "model")
    .compile({ checkpointer });
}

const questions = (state) => state.__interrupt__.map(({ value }) => value);
const answer = (graph, { id }, given) => graph.invoke(new Command({ resume: { [id]: given } }), on);

for (const checkpointer of [true, false]) {
  test(`tools and results reach the model, ${checkpointer ? "with" : "without"} a checkpointer`, async (t) => {
    const calls = [
      ["s__picture", {}],
      ["s__summary", {}],
      ["s__broken", {}],
      ["s__find", { id: "a" }],
      ["s__find", { id: BIG }],
    ];
    const world = await shop(t, [calls]);
    const graph = await graphOf(world, { checkpointer: checkpointer && new MemorySaver() });
    const { messages } = await graph.invoke(ASKED, on);
    const sent = world.model.requests[0].tools.map((tool) => tool.function);
    assert.deepEqual(
      sent.map(({ name }) => name),
      SHOWN,
    );
    assert.deepEqual([sent[0].description, sent[0].parameters.properties.id.maximum], ["Finds an order.", 2 ** 63]);
    const [picture, summary, broken, refused, found] = world.heard();
    assert.deepEqual(picture[0], { type: "image_url", image_url: { url: `data:image/png;base64,${PNG}` } });
    assert.deepEqual([summary, broken, found], [`One order.\n{"id":${BIG}}`, "The shelf is empty.", `{"id":${BIG}}`]);
    assert.match(refused, /^Error \(invalid_arguments\)/);
    assert.deepEqual(
      messages.slice(2, -1).map(({ status }) => status),
      ["success", "success", "error", "error", "success"],
    );
    assert.deepEqual(messages[3].artifact.structuredContent, { id: BIG });
  });
}

test("a tool can be invoked by itself, and the hub's hooks see the call first", async (t) => {
  const { hub } = await shop(t, [], { beforeCall: () => ({ arguments: { id: 1 } }) });
  const tools = await langchainTools(hub, { route: "reading" });
  assert.deepEqual(
    tools.map(({ name }) => name),
    ["s__find"],
  );
  assert.equal(await tools[0].invoke({ id: "mine" }), '{"id":1}');
});

test("each result is streamed once", async (t) => {
  const graph = await graphOf(await shop(t, [[["s__write", {}]]]));
  const streamed = await Array.fromAsync(await graph.stream(ASKED, { ...on, streamMode: "messages" }));
  assert.deepEqual(
    streamed.filter(([{ type }]) => type === "tool").map(([{ content }]) => content),
    ["write {}"],
  );
});

for (const byId of [true, false]) {
  test(`an approval ${byId ? "by" : "with no"} id is for one call, and the calls beside it run once`, async (t) => {
    const world = await shop(t, [
      [
        ["s__refund", { order: 1 }],
        ["s__write", {}],
        ["s__refund", { order: 2 }],
      ],
    ]);
    const graph = await graphOf(world);
    const reply = (state, given) =>
      byId ? answer(graph, state.__interrupt__[0], given) : graph.invoke(new Command({ resume: given }), on);
    const about = (order) => [{ kind: "approval", tool: "s__refund", arguments: { order } }];
    const first = await graph.invoke(ASKED, on);
    assert.deepEqual([questions(first), world.calls], [about(1), ["write"]]);
    const second = await reply(first, { approved: true, arguments: { order: 3 } });
    assert.deepEqual(questions(second), about(2));
    if (byId) assert.deepEqual(questions(await graph.invoke(null, on)), about(2));
    await reply(second, { approved: false, reason: "Too late." });
    assert.deepEqual(world.heard(), [
      'refund {"order":3}',
      "write {}",
      'Error (approval_refused): the call of "s__refund" was refused: Too late.',
    ]);
    assert.deepEqual(world.calls, ["write", "refund"]);
  });
}

for (const [given, heard, calls] of [
  [{ action: "retry" }, /^lost \{\}$/, ["lost", "lost"]],
  [{ action: "result", result: text("It ran.") }, /^It ran\.$/, ["lost"]],
  [{ action: "fail" }, /^Error \(outcome_unknown\)/, ["lost"]],
]) {
  test(`an unknown outcome is an interrupt, answered with ${given.action}`, async (t) => {
    const world = await shop(t, [[["s__lost", {}]]]);
    const graph = await graphOf(world);
    assert.equal(questions(await graph.invoke(ASKED, on))[0].kind, "outcome_unknown");
    await graph.invoke(new Command({ resume: given }), on);
    assert.match(world.heard()[0], heard);
    assert.deepEqual(world.calls, calls);
  });
}

test("a needed login is an interrupt", async (t) => {
  const world = await shop(t, [[["s__locked", {}]]]);
  const graph = await graphOf(world);
  const paused = await graph.invoke(ASKED, on);
  assert.deepEqual(questions(paused), [{ kind: "login", server: "s", tool: "s__locked" }]);
  world.server.isOpen = true;
  await answer(graph, paused.__interrupt__[0], {});
  assert.deepEqual(world.heard(), ["locked {}"]);
});

test("aborting cancels a write, and resuming does not send it again", async (t) => {
  const [world, stop] = [await shop(t, [[["s__stuck", {}]]]), new AbortController()];
  const graph = await graphOf(world);
  const running = graph.invoke(ASKED, { ...on, signal: stop.signal });
  const { response } = await until(() => world.server.seen.find(({ tool }) => tool));
  stop.abort();
  await assert.rejects(running);
  await until(() => response.destroyed);
  assert.equal(questions(await graph.invoke(null, on))[0].kind, "outcome_unknown");
  assert.deepEqual(world.calls, ["stuck"]);
});

test("with no checkpointer, a call that needs approval or repeats one in doubt is not sent", async (t) => {
  const world = await shop(t, [
    [
      ["s__refund", {}],
      ["s__lost", {}],
    ],
    [["s__lost", {}]],
  ]);
  await (await graphOf(world, { checkpointer: false })).invoke(ASKED);
  assert.deepEqual(
    world.heard().map((said) => said.match(/\w+(?=\))/)[0]),
    ["approval_required", "outcome_unknown", "outcome_unknown"],
  );
  assert.deepEqual(world.calls, ["lost"]);
});

test("a node's retryPolicy does not send its writes again", async (t) => {
  const world = await shop(t, [
    [
      ["s__write", {}],
      ["flaky", {}],
    ],
  ]);
  let tries = 0;
  async function flake() {
    await until(() => world.calls.length);
    return ++tries > 1 ? "Mended." : Promise.reject(new Error("Not yet."));
  }
  const own = [tool(flake, { name: "flaky", schema: { type: "object" } })];
  const graph = await graphOf(world, { own, retryPolicy: { initialInterval: 1, jitter: false, logWarning: false } });
  await graph.invoke(ASKED, on);
  assert.deepEqual([world.heard(), world.calls], [["write {}", "Mended."], ["write"]]);
});
