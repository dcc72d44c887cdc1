import assert from "node:assert/strict";
import { test } from "node:test";
import { agentFor, on, textsOf } from "../support/agent.mjs";
import { failure } from "../support/common.mjs";
import { text } from "../support/fake-server.mjs";
import { anthropic } from "../support/providers/anthropic.mjs";

const tooLong = { status: 400, body: anthropic.tooLong };
const isSummarising = ({ system }) => system?.includes("summary");

test("a token budget stops the run, and each resume grants it again", async (t) => {
  const { agent, requests } = await agentFor(t, ({ messages }) => ({ calls: [["s__read", { n: messages.length }]] }), {
    maxTokens: 30,
  });
  const first = await agent.invoke("Go.", on);
  assert.deepEqual([first.status, first.reason, requests.length], ["stopped", "max_tokens", 3]);
  assert.deepEqual([(await agent.resume({}, on)).reason, requests.length], ["max_tokens", 5]);
});

test("an answer that never fits its schema fails the run", async (t) => {
  const { agent, requests } = await agentFor(t, () => "No.", { outputSchema: { type: "object" } });
  assert.equal((await failure(agent.invoke("Go."), "invalid_output", /not a JSON object/)).data, "No.");
  assert.equal(requests.length, 3);
});

test("with `contextTokens`, one long turn is summarised before the provider refuses it", async (t) => {
  let rounds = 0;
  const script = (request) => {
    assert.ok(request.text.length < 9000, "over the context");
    if (isSummarising(request)) return `Read ${rounds} pages.`;
    return ++rounds <= 3 ? { reasoning: "Next.", calls: [["s__read", { rounds }]] } : "Done.";
  };
  const server = { on: (x) => x.tool && x.result(text("page ".repeat(2000))) };
  const { agent, requests } = await agentFor(t, script, { server, limits: { contextTokens: 3000 } });
  const events = await Array.fromAsync(agent.stream("Read it all."));
  assert.deepEqual(textsOf(events, "summary"), ["Read 1 pages.", "Read 2 pages.", "Read 3 pages."]);
  assert.deepEqual(
    requests.at(-1).messages.map(({ text }) => text.split("\n").at(-1)),
    ["Read it all.", "Read 3 pages."],
  );
  const { state, usage } = events.at(-1);
  assert.deepEqual(
    [textsOf(events, "token"), state.messages.length, usage.inputTokens],
    [["Done."], 8, requests.length * 10],
  );
});

test("a request that is too long by itself fails, and is not summarised", async (t) => {
  const { agent, requests } = await agentFor(t, () => tooLong);
  await failure(agent.invoke("Very long."), "context_exceeded", /prompt is too long/);
  assert.equal(requests.length, 1);
});

test("a summary is dropped when an edit removes what it stood for", async (t) => {
  const { agent, requests } = await agentFor(t, ["A.", tooLong, "Of a secret.", "B.", "C."]);
  await agent.invoke({ id: "m", role: "user", content: "A secret." }, on);
  await agent.invoke("Two.", on);
  await agent.updateState({ messages: [{ id: "m", remove: true }] }, on);
  await agent.invoke("Three.", on);
  assert.deepEqual([/secret/.test(requests[3].text), /secret/.test(requests[4].text)], [true, false]);
});
