// What only an app's own code can bring about: sub-agents, tools of the page, questions, custom data and graphs.

import assert from "node:assert/strict";
import { test } from "node:test";
import { createAgent, END, START, StateGraph, tool } from "waypost";
import { answering, chatTransport, createAgUiHandler } from "waypost/chat";
import { fakeModel } from "waypost/testing";
import { on } from "../support/agent.mjs";
import { connected, seeded, until } from "../support/common.mjs";
import { AgUi, assertReloads, Chat, stored } from "./clients.mjs";
import { listen } from "./hosts.mjs";

const calling = (...calls) => ({ toolCalls: calls.map(([name, input = {}]) => ({ name, arguments: input })) });
const partsOf = (chat, type) => chat.lastMessage.parts.filter((part) => part.type === type);

async function agentWith(t, replies, options) {
  const model = typeof replies === "function" ? replies : fakeModel(replies);
  return { model, agent: createAgent({ hub: await connected(t, { mcpServers: {} }), model, ...options }) };
}

const chatWith = (agent, options) => new Chat({ transport: chatTransport(agent, { onError() {} }), ...options });
const agUiWith = async (t, agent) => new AgUi({ agUi: await listen(t, createAgUiHandler({ agent, onError() {} })) });

/** A supervisor whose two sub-agents work side by side. Each pays once, which needs an approval. */
async function teamFor(t) {
  const paid = [];
  const pay = tool({ approval: "always", run: ({ task }) => paid.push(task) && "paid" });
  const model = ({ messages }) =>
    messages.length === 1 ? { content: "Paying.", ...calling(["pay", { task: messages[0].content }]) } : "Settled.";
  const replies = [calling(["clerk", { task: "rent" }], ["clerk", { task: "gas" }]), "Both are paid."];
  return {
    paid,
    ...(await agentWith(t, replies, { agents: { clerk: { description: "Pays.", model, tools: { pay } } } })),
  };
}

test("useChat: sub-agents stream apart from the reply, and their approvals are answered like any", async (t) => {
  const { agent, paid } = await teamFor(t);
  const chat = chatWith(agent);
  await chat.say("Pay the bills.");
  const ids = partsOf(chat, "tool-clerk").map(({ toolCallId }) => toolCallId);
  assert.deepEqual(
    partsOf(chat, "data-agent").map(({ data }) => data),
    ids.map((toolCallId) => ({ toolCallId, name: "clerk", text: "Paying.", tools: ["pay"] })),
  );
  assert.match(
    chat.lines[1],
    /tool-pay\({"task":"rent"}\) approval-requested \| tool-pay\({"task":"gas"}\) approval-r/,
  );
  await assertReloads(chat, agent);
  await chat.approve(true, false);
  assert.deepEqual([paid, chat.finished, chat.interrupts], [["rent"], 2, []]);
  assert.deepEqual(
    partsOf(chat, "tool-pay").map(({ state }) => state),
    ["output-available", "output-denied"],
  );
  assert.deepEqual(
    partsOf(chat, "text").map(({ text }) => text),
    ["Both are paid."],
  );
});

test("AG-UI: sub-agents have runs of their own, which are suspended for an approval", async (t) => {
  const { agent, paid } = await teamFor(t);
  const client = await agUiWith(t, agent);
  const { interrupts } = (await client.say("Pay the bills.")).outcome;
  const started = client.ofType("SUBAGENT_STARTED");
  assert.deepEqual(
    started.map(({ parentToolCallId }) => parentToolCallId),
    client.messages[1].toolCalls.map(({ id }) => id),
  );
  assert.deepEqual(
    client.ofType("TEXT_MESSAGE_CONTENT").map(({ subagentRunId }) => subagentRunId),
    started.map(({ subagentRunId }) => subagentRunId),
  );
  assert.deepEqual(
    client.ofType("SUBAGENT_FINISHED").map(({ outcome }) => outcome.type),
    ["suspended", "suspended"],
  );
  await client.go({
    resume: interrupts.map(({ id }) => ({ interruptId: id, status: "resolved", payload: { approved: true } })),
  });
  assert.deepEqual(
    client.ofType("SUBAGENT_FINISHED").map(({ outcome }) => outcome.type),
    ["success", "success"],
  );
  assert.deepEqual(
    [paid, client.lines.slice(2)],
    [
      ["rent", "gas"],
      ["tool: Settled.", "tool: Settled.", "assistant: Both are paid."],
    ],
  );
});

test("useChat: the page is asked only for its own tools, once each, and the chat then comes to rest", async (t) => {
  const tools = { here: tool({ run: () => "server" }), locate: tool({}), pay: tool({ approval: "always" }) };
  const replies = [calling(["here"], ["locate", { exact: true }]), calling(["pay"]), calling(["here"]), "Done."];
  const { agent, model } = await agentWith(t, replies, { tools });
  const asked = [];
  const chat = chatWith(agent, {
    onToolCall({ toolCall: { toolName, toolCallId } }) {
      asked.push(toolName);
      const outcome = toolName === "pay" ? { state: "output-error", errorText: "No card." } : { output: { lat: 1 } };
      chat.addToolOutput({ tool: toolName, toolCallId, ...outcome });
    },
  });
  await chat.say("Go.");
  await until(() => chat.finished === 2);
  await chat.approve(true);
  await until(() => chat.lines[1].endsWith("Done.") && chat.status === "ready");
  const results = model.requests.at(-1).messages.filter(({ role }) => role === "tool");
  assert.deepEqual(
    results.map(({ content }) => content[0].text),
    ["server", '{"lat":1}', "No card.", "server"],
  );
  assert.deepEqual([asked, chat.finished], [["locate", "pay"], 4]);
  await assertReloads(chat, agent);
});

test("a result of the page's that comes only with the next message is not lost", async (t) => {
  const { agent, model } = await agentWith(t, [calling(["paint"]), "Good."], { tools: { paint: tool({}) } });
  const chat = chatWith(agent, { sendAutomaticallyWhen: undefined });
  await chat.say("Paint it.");
  await chat.addToolOutput({ tool: "paint", toolCallId: partsOf(chat, "tool-paint")[0].toolCallId, output: "painted" });
  await chat.say("Thanks.");
  assert.deepEqual(
    model.requests[1].messages.slice(2).map(({ content }) => content),
    ["painted", "Thanks."],
  );
});

test("a question inside an approved call is shown and answered, and the approval is not sent again", async (t) => {
  const ship = tool({ approval: "always", run: async (_, ctx) => `to ${await ctx.interrupt("Where to?")}` });
  const { agent } = await agentWith(t, [calling(["ship"]), "Sent."], { tools: { ship } });
  const chat = chatWith(agent);
  await chat.say("Ship it.");
  await chat.approve(true);
  assert.deepEqual([chat.interrupts[0].kind, chat.interrupts[0].value, chat.finished], ["input", "Where to?", 2]);
  assert.equal(partsOf(chat, "tool-ship")[0].preliminary, true);
  assert.deepEqual((await stored(agent)).at(-1).metadata.interrupts, chat.interrupts);
  await chat.sendMessage(undefined, answering(chat.interrupts[0], "Oslo"));
  assert.deepEqual([partsOf(chat, "tool-ship")[0].output, chat.interrupts], ["to Oslo", []]);
  await assertReloads(chat, agent);
});

test("custom data streams in both protocols, and what a tool throws stays with the app", async (t) => {
  const run = (_, ctx) => {
    for (const data of [7, { type: "data-weather", id: "w", data: "sun" }, { name: "tick", value: 1 }]) ctx.emit(data);
    throw new Error("postgres://admin:SECRET@db");
  };
  const replies = [calling(["look"]), "Sorry.", calling(["look"]), "Sorry."];
  const { agent, model } = await agentWith(t, replies, { tools: { look: { run } } });
  const [chat, client] = [chatWith(agent, { id: "other" }), await agUiWith(t, agent)];
  await chat.say("Look.");
  await client.say("Look.");
  assert.deepEqual(
    partsOf(chat, "data-custom").map(({ data }) => data),
    [7, { name: "tick", value: 1 }],
  );
  assert.equal(partsOf(chat, "data-weather")[0].data, "sun");
  assert.deepEqual(
    client.ofType("CUSTOM").map(({ name }) => name),
    ["custom", "custom", "tick"],
  );
  assert.match(model.requests[1].messages.at(-1).content, /SECRET/);
  assert.doesNotMatch(JSON.stringify([chat.messages, client.events, await stored(agent)]), /SECRET/);
});

test("a graph without messages takes an AG-UI client's state, and gives its own", async (t) => {
  const graph = new StateGraph({ n: "replace" })
    .addNode("add", async ({ n }, ctx) => ({ n: n + (await ctx.interrupt("How much?")) }))
    .addEdge(START, "add")
    .compile();
  const client = await agUiWith(t, graph);
  client.setState({ n: 1 });
  const [asked] = (await client.go()).outcome.interrupts;
  await client.answer(asked, 2);
  assert.deepEqual([asked.reason, asked.message, client.state], ["input", "How much?", { n: 3 }]);
});

test("text that a node tries again, or stores in other words, is shown once", async (t) => {
  const hub = await connected(t, { mcpServers: {} });
  async function* breaking() {
    yield "First try";
    throw new Error("the connection broke");
  }
  const model = fakeModel([breaking(), "A draft."]);
  const write = async (_, ctx) => {
    const { text } = await ctx.model({ model, prompt: "Write." });
    return { messages: { role: "assistant", content: text.toUpperCase() } };
  };
  const graph = new StateGraph({ messages: "messages" })
    .addNode("write", write, { retry: { attempts: 2, delayMs: 1 } })
    .addEdge(START, "write")
    .compile({ hub });
  const chat = chatWith(graph);
  await chat.say("Go.");
  assert.deepEqual([chat.error, chat.lines], [undefined, ["Go.", "A DRAFT."]]);
});

test("agents that speak at once, in any order, are shown whole in both protocols", async (t) => {
  const [random, hub] = [seeded(), await connected(t, { mcpServers: {} })];
  const names = ["a", "b", "c"];
  const speaker = (name) =>
    createAgent({
      hub,
      tools: { note: { run: () => "noted" } },
      async *model({ messages }) {
        for (const word of [name, " says", " hi"]) {
          for (let turns = random(4); turns > 0; turns--) await new Promise(setImmediate);
          yield word;
        }
        if (messages.length === 1) yield { toolCalls: [{ id: name, name: "note" }] };
      },
    });
  const builder = new StateGraph({ messages: "messages" });
  for (const name of names) builder.addNode(name, speaker(name)).addEdge(START, name).addEdge(name, END);
  const graph = builder.compile({ hub });
  const wanted = names.flatMap((name) => [`${name} says hi`, `${name} says hi`]);
  const url = await listen(t, createAgUiHandler({ agent: graph }));
  for (let round = 0; round < 15; round++) {
    const [chat, client] = [
      chatWith(graph, { id: `chat-${round}` }),
      new AgUi({ agUi: url }, { threadId: `ag-${round}` }),
    ];
    await chat.say("Hi.");
    assert.deepEqual(
      partsOf(chat, "text")
        .map(({ text }) => text)
        .sort(),
      wanted,
    );
    assert.deepEqual(
      partsOf(chat, "tool-note").map(({ output }) => output),
      Array(3).fill("noted"),
    );
    await client.say("Hi.");
    const texts = Map.groupBy(client.ofType("TEXT_MESSAGE_CONTENT"), ({ messageId }) => messageId).values();
    assert.deepEqual([...texts].map((pieces) => pieces.map(({ delta }) => delta).join("")).sort(), wanted);
  }
});

test("Stop on a resumed stream stops the run, and a second resume does not", async (t) => {
  const { agent } = await agentWith(t, async function* () {
    yield "So far";
    await new Promise(() => {});
  });
  const first = chatWith(agent);
  const sent = first.say("Go.");
  await until(() => first.lines[1] === "So far");
  const second = chatWith(agent, { messages: await stored(agent) });
  second.resumeStream();
  await until(() => second.lines[1] === "So far");
  second.resumeStream();
  await until(() => second.finished === 1 && second.status === "streaming");
  assert.equal((await agent.getState(on)).status, "running");
  await second.stop();
  await sent;
  assert.equal((await agent.getState(on)).status, "aborted");
});
