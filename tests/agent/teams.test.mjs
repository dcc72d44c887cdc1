// Supervisors and flows, in code and in JSON.

import assert from "node:assert/strict";
import { test } from "node:test";
import { connect, createAgent, createGraph, memoryStore, START, StateGraph } from "waypost";
import { agentFor, on } from "../support/agent.mjs";
import { connected, failure } from "../support/common.mjs";
import { fakeServer } from "../support/fake-server.mjs";
import { assertOnlyAppended, resultsIn, strictModel, toolsIn } from "../support/providers/index.mjs";
import { workerFor } from "../support/worker.mjs";

const routing = { reading: ["s__read"], writing: ["s__write"] };
const team = {
  system: "lead",
  agents: {
    reader: { description: "Reads.", system: "reader", route: "reading" },
    writer: { description: "Writes.", system: "writer", route: "writing" },
  },
};

function teamwork(request) {
  if (resultsIn(request).length > 0)
    return `${request.system}(${resultsIn(request)
      .join("; ")
      .replace(/: [^;]*/g, "")})`;
  if (request.system !== "lead")
    return {
      calls: [
        ["s__read", {}],
        ["s__write", {}],
      ],
    };
  return {
    calls: [
      ["reader", { task: "Read it." }],
      ["writer", { task: "Write it." }],
      ["s__read", {}],
      ["writer", {}],
    ],
  };
}

const DENIED = "Error (tool_denied)";
const TEAM_ANSWER = `lead(reader(read {}; ${DENIED}); writer(${DENIED}; write {}); Error (unknown_tool); Error (invalid_arguments))`;

test("sub-agents see only their group and their task, and their interrupts rise", async (t) => {
  const { agent, hub, model, server, requests } = await agentFor(t, teamwork, {
    config: { routing },
    store: memoryStore(),
    ...team,
  });
  const [asked] = (await agent.invoke("A private request.", on)).interrupts;
  assert.deepEqual([asked.kind, asked.tool, asked.path], ["approval", "s__write", ["writer"]]);
  const run = await createAgent({ hub, model: model.config, ...team }).resume({ [asked.id]: { approved: true } }, on);
  assert.deepEqual([run.text, server.ran, run.state.messages.length], [TEAM_ANSWER, ["read", "write"], 7]);
  assert.equal(run.usage.inputTokens, requests.length * 10);
  const first = (system) => requests.find((request) => request.system === system);
  assert.deepEqual(
    ["lead", "reader"].map((name) => toolsIn(first(name))),
    [
      ["read_result", "reader", "writer"],
      ["s__read", "read_result"],
    ],
  );
  assert.deepEqual(
    first("writer").messages.map(({ text }) => text),
    ["Write it."],
  );
});

test("an agent as a node keeps its prompt in the parent's thread", async (t) => {
  const { agent, hub, requests } = await agentFor(t, () => ({ reasoning: "Hm.", text: "Ok." }));
  const graph = new StateGraph({ messages: "messages" }).addNode("chat", agent).addEdge(START, "chat").compile();
  await graph.invoke({ messages: { role: "user", content: "One." } }, on);
  await hub.removeServer("s");
  const { state } = await graph.invoke({ messages: { role: "user", content: "Two." } }, on);
  assert.deepEqual([Object.keys(state), state.messages.length], [["messages"], 4]);
  assertOnlyAppended(requests);
});

const flow = {
  state: { question: "replace", plan: "replace", rows: "replace", answer: "replace" },
  nodes: {
    query: {
      agent: { system: "query", outputSchema: { properties: { n: { type: "integer" } } } },
      input: "{{question}}",
      output: "plan",
    },
    check: { router: [{ when: { path: "plan.n", above: 0 }, to: "retrieve" }, { to: "END" }] },
    retrieve: { tool: "s__read", arguments: { n: "{{plan.n}}" }, output: "rows" },
    write: { agent: { system: "write", route: "reading" }, input: "From {{rows.text}}", output: "answer" },
  },
  edges: [
    ["START", "query"],
    ["query", "check"],
    ["retrieve", "write"],
  ],
};

test("the Worker runs an agent, a team and a flow from JSON alone", async (t) => {
  const script = (request) => {
    const [{ text }] = request.messages;
    if (request.system?.startsWith("query")) return `{"n":${text}}`;
    return /^(lead|reader|writer)$/.test(request.system) ? teamwork(request) : `Said: ${text}`;
  };
  const [server, model] = [await fakeServer(t), await strictModel(t, "gemini", script)];
  const graphs = { flow, team: { agent: { ...team, approval: "never" } }, solo: { agent: {} } };
  const worker = await workerFor(t, { mcpServers: { s: { url: server.url } }, routing, model: model.config, graphs });
  const run = (graph, input) => worker.json(`threads/${crypto.randomUUID()}/runs`, { graph, input });
  assert.equal((await run("solo", "Hi.")).text, "Said: Hi.");
  assert.equal((await run("team", "Go.")).text, TEAM_ANSWER);
  assert.equal((await run("flow", { question: 7 })).state.answer, 'Said: From read {"n":7}');
  assert.deepEqual((await run("flow", { question: 0 })).state, { question: 0, plan: { n: 0 } });
});

test("a declared graph with `messages` is a conversation", async (t) => {
  const model = await strictModel(t, "openai", ({ system }) => `I am ${system}.`);
  const chat = {
    state: { messages: "messages" },
    nodes: {
      pick: { router: [{ when: { path: "messages.-1.text", contains: "bill" }, to: "billing" }, { to: "general" }] },
      billing: { agent: { system: "billing" } },
      general: { agent: { system: "general" } },
    },
    edges: [["START", "pick"]],
  };
  const graph = createGraph({
    hub: await connected(t, { mcpServers: {}, model: model.config, graphs: { chat } }),
    name: "chat",
  });
  assert.equal((await graph.invoke("My bill?", on)).text, "I am billing.");
  assert.equal((await graph.invoke("Thanks.", on)).text, "I am general.");
  assert.equal(model.requests[1].messages.length, 3);
});

test("conditions on the state", async (t) => {
  const cases = [
    [{ equals: { a: 1, b: 2 } }, { b: 2, a: 1 }, { a: 1 }],
    [{ equals: 9007199254740993n }, 9007199254740993n, 9007199254740992n],
    [{ equals: null }, undefined, 0],
    [{ notEquals: "a" }, undefined, "a"],
    [{ in: ["a", 1] }, 1, "1"],
    [{ contains: "b" }, ["a", "b"], ["ab"]],
    [{ exists: true }, false, null],
    [{ above: 1, below: 3 }, 2.5, 3],
    [{ below: 3 }, -1, "2"],
  ];
  for (const [tests, yes, no] of cases) {
    const nodes = {
      pick: { router: [{ when: { path: "x", ...tests }, to: "yes" }, { to: [] }] },
      yes: { router: [{ to: "END" }] },
    };
    const hub = await connected(t, {
      mcpServers: {},
      graphs: { g: { state: { x: "replace" }, nodes, edges: [["START", "pick"]] } },
    });
    const steps = async (x) => (await createGraph({ hub, name: "g" }).invoke({ x })).step;
    assert.deepEqual([await steps(yes), await steps(no)], [3, 2], Object.keys(tests).join());
  }
});

test("a bad declaration is refused by `connect`, by its path", async () => {
  const otherwise = { to: "END" };
  for (const [nodes, message] of [
    [
      { check: { router: [{ when: { path: "plna.n", above: 0 }, to: "retrieve" }, otherwise] } },
      /check.router\[0\].when.path names "plna"/,
    ],
    [
      { check: { router: [{ when: { path: "plan", over: 0 }, to: "retrieve" }, otherwise] } },
      /check.router\[0\].when.over is not a setting/,
    ],
    [{ check: { router: [{ when: { path: "plan" }, to: "retrieve" }, otherwise] } }, /when needs one of/],
    [{ check: { router: [{ to: "nowhere" }] } }, /check.router\[0\].to names "nowhere"/],
    [{ check: { router: [otherwise, { to: "retrieve" }] } }, /check.router\[1\] is never reached/],
    [{ check: { router: [] } }, /check.router must end with/],
    [{ check: { router: [otherwise] } }, /no edge from START leads to "retrieve"/],
    [{ write: { agent: {}, output: "answer" } }, /write.input is missing/],
    [{ write: { agent: { route: "nope" }, input: "a" } }, /write.agent.route is wrong/],
    [{ write: { agent: {}, input: "{{row}}" } }, /write.input names "row"/],
    [
      { write: { agent: { tools: [{ name: "a", run: "code" }] }, input: "a" } },
      /write.agent.tools\[0\].run must be a function/,
    ],
    [{ write: {} }, /write needs a `tool`, an `agent` or a `router`/],
  ]) {
    const config = { mcpServers: {}, routing, graphs: { flow: { ...flow, nodes: { ...flow.nodes, ...nodes } } } };
    assert.match((await failure(connect(config), "invalid_config", message)).message, /^graphs\.flow/);
  }
});
