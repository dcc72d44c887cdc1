// Agents as tools, whose interrupts become elicitation.

import assert from "node:assert/strict";
import { test } from "node:test";
import { createAgent, END, START, StateGraph } from "waypost";
import { createGateway } from "waypost/gateway";
import { remoteAgent } from "waypost/remote";
import { connected, DEAD, failure, never, textOf, until } from "../support/common.mjs";
import { formOf } from "../support/dual-era.mjs";
import { callbackOf, protectedServer } from "../support/fake-provider.mjs";
import { fakeServer } from "../support/fake-server.mjs";
import { ACCEPT, bearer, byName, clientFor, ERAS, MODERN, modern, served, text, upstreamFor } from "./support.mjs";

/** Calls the tool that the task names, and then repeats its result. */
function model({ messages }) {
  const [{ content: task }, last] = [messages.find(({ role }) => role === "user"), messages.at(-1)];
  if (last.role !== "tool") return { toolCalls: [{ name: task, arguments: {} }] };
  return `Got: ${typeof last.content === "string" ? last.content : textOf(last)}`;
}

async function agentBehind(t, server, { agent: own, connect, ...options } = {}) {
  const hub = await connected(t, { mcpServers: { s: server }, routing: { none: [] } }, connect);
  const agent = createAgent({ hub, model, ...own });
  return {
    hub,
    agent,
    ...(await served(t, { hub, route: "none", agents: { analyst: { agent, description: "Counts." } }, ...options })),
  };
}

const TOOLS = {
  write: { run: () => text("written") },
  hang: { run: never },
  ask: {
    annotations: { readOnlyHint: true },
    run: async (_, { ask }) => text((await ask({ q: formOf("Name?", { name: { type: "string" } }) })).q.content.name),
  },
};

for (const era of ERAS) {
  test(`${era}: an agent's approvals and questions are put to the caller`, async (t) => {
    const upstream = await upstreamFor(t, MODERN, { tools: TOOLS });
    const tools = {
      wonder: { approval: "never", run: async (_, ctx) => `heard ${await ctx.interrupt("Which year?")}` },
    };
    const { url } = await agentBehind(t, upstream.config, { agent: { tools } });
    const [asked, reports] = [[], []];
    const answers = [
      { action: "decline" },
      ACCEPT,
      { action: "accept", content: { name: "Ann" } },
      { action: "accept", content: { answer: "1999" } },
    ];
    const client = await clientFor(t, url, era, { elicit: ({ message }) => asked.push(message) && answers.shift() });
    const run = async (task, caller = client) =>
      textOf(await caller.call("analyst", { task }, { onprogress: ({ message }) => message && reports.push(message) }));
    assert.deepEqual(
      (await client.listTools()).tools.map(({ name, description }) => [name, description]),
      [["analyst", "Counts."]],
    );
    assert.match(await run("s__write"), /^Got: .*declined/);
    const mute = await clientFor(t, url, era);
    assert.match(await run("s__write", mute), /^Got: .*cannot ask the user/);
    assert.match(await run("wonder", mute), /^input_required/);
    assert.deepEqual(upstream.ran, []);
    assert.equal(await run("s__write"), "Got: written");
    assert.equal(await run("s__ask"), "Got: Ann");
    assert.equal(await run("wonder"), "Got: heard 1999");
    assert.deepEqual(asked.slice(1), ['Allow this call of "s__write"?\n\n{}', "Name?", "Which year?"]);
    assert.deepEqual(upstream.ran, ["write", "ask", "ask"]);
    assert.ok(reports.includes("s__write"));
    assert.match(textOf(await client.call("analyst")), /^invalid_arguments: "task"/);
  });

  test(`${era}: an agent's write in doubt is sent again only on a person's word`, async (t) => {
    const server = await fakeServer(t, { on: (x) => x.tool && x.response.destroy() });
    const { url } = await agentBehind(t, { url: server.url }, { agent: { approval: "never" } });
    const choose = ({ requestedSchema }) => ({
      action: "accept",
      content: { answer: requestedSchema.properties.answer.enum[0] },
    });
    const run = async (options) =>
      textOf(await (await clientFor(t, url, era, options)).call("analyst", { task: "s__write" }));
    for (const options of [{}, { elicit: () => ({ action: "cancel" }) }])
      assert.match(await run(options), /^outcome_unknown: .*may or may not have run/);
    assert.match(await run({ elicit: choose }), /^Got: .*took effect/);
    assert.equal(server.seen.filter(({ tool }) => tool).length, 3);
  });
}

test("an agent's approval is used once, and cancelling the call stops the run", async (t) => {
  const upstream = await upstreamFor(t, MODERN, { tools: TOOLS });
  const { url } = await agentBehind(t, upstream.config);
  const call = { name: "analyst", arguments: { task: "s__write" } };
  const { requestState, inputRequests } = (await modern(url, "tools/call", call)).result;
  const retry = () =>
    modern(url, "tools/call", { ...call, requestState, inputResponses: { [Object.keys(inputRequests)[0]]: ACCEPT } });
  assert.deepEqual((await Promise.all([retry(), retry()])).map(({ error }) => error?.code).sort(), [-32602, undefined]);

  const [client, stop] = [await clientFor(t, url, MODERN, { elicit: () => ACCEPT }), new AbortController()];
  const hanging = client.call("analyst", { task: "s__hang" }, stop);
  await until(() => upstream.ran.includes("hang"));
  stop.abort();
  await assert.rejects(hanging);
  await until(() => upstream.cancelled.length > 0);
  assert.deepEqual(upstream.ran, ["write", "hang"]);
});

test("an agent runs as its caller, with their login and not the app's", async (t) => {
  const server = await protectedServer(t, { guards: (x) => Boolean(x.tool) });
  const authorize = ({ user, action }) => action !== "run" || user.id !== "guest";
  const tools = { who: { approval: "never", run: (_, ctx) => ctx.user } };
  const { url, hub } = await agentBehind(t, { url: server.url }, { agent: { tools }, authenticate: byName, authorize });
  await hub.finishLogin(await callbackOf(await hub.login("s", { redirectUrl: "http://127.0.0.1/callback" })));
  const as = (user, options) => clientFor(t, url, MODERN, { headers: bearer(user), ...options });
  const run = async (client, task) => textOf(await client.call("analyst", { task }));
  assert.equal(await run(await as("bob"), "who"), "Got: bob");
  assert.match(await run(await as("bob"), "s__read"), /^login_required: .* http:/);
  assert.deepEqual(server.ran, []);
  const elicit = async (params) =>
    (await fetch(await callbackOf(params), { headers: bearer("ann") })) && { action: "accept" };
  assert.equal(await run(await as("ann", { elicit }), "s__read"), "Got: read {}");
  const guest = await as("guest");
  assert.deepEqual(await guest.names(), []);
  await assert.rejects(run(guest, "who"), { code: -32602 });
  const agents = { far: remoteAgent({ url: DEAD }) };
  await failure(
    () => createGateway({ hub, agents, authenticate: byName }),
    "invalid_config",
    /would act as one user for all/,
  );
});

test("a run's output is structured, and its failure tells the caller nothing of the app's", async (t) => {
  const logged = t.mock.method(console, "error", () => {});
  const hub = await connected(t, { mcpServers: {} });
  const graphOf = (node) =>
    new StateGraph({ messages: "messages" })
      .addNode("only", node)
      .addEdge(START, "only")
      .addEdge("only", END)
      .compile({ hub });
  const agents = {
    typed: createAgent({ hub, model: () => '{"n":7}', outputSchema: { type: "object" } }),
    broken: graphOf(() => assert.fail("the key is hunter2")),
    sleepy: graphOf((_, ctx) => ctx.sleep(86_400_000)),
  };
  const client = await clientFor(t, (await served(t, { hub, agents })).url, MODERN);
  assert.deepEqual((await client.call("typed", { task: "Count." })).structuredContent, { n: 7 });
  assert.equal(
    textOf(await client.call("broken", { task: "Go." })),
    "node_failed: the agent's run failed, and may have done some of its work",
  );
  assert.match(logged.mock.calls[0].arguments[0].message, /hunter2/);
  assert.match(textOf(await client.call("sleepy", { task: "Go." })), /waits for a time or an event/);
  await failure(
    () => createGateway({ hub, agents: { "a b": agents.typed } }),
    "invalid_config",
    /cannot be the name of a tool/,
  );
});
