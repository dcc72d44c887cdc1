// The ways in which servers that imitate Chat Completions bend it, and the corners of the other APIs.

import assert from "node:assert/strict";
import { test } from "node:test";
import { createAgent } from "waypost";
import { agentFor, on } from "../support/agent.mjs";
import { connected, failure } from "../support/common.mjs";
import { resultsIn, sse } from "../support/providers/index.mjs";

const provider = "openai-compatible";
const piece = (index, id, name, args) => ({ index, id, function: { name, arguments: args } });
const chunk = (delta, finish_reason) => ({ choices: [{ delta, finish_reason }] });
const stream = (pieces) => ({ events: [...pieces.map((each) => chunk({ tool_calls: [each] })), chunk({}, "stop")] });
const [R, none] = ["s__read", undefined];

const TWO_CALLS = {
  "no indexes": [piece(none, "a", R, '{"n"'), piece(none, none, none, ":1}"), piece(none, "b", R, '{"n":2}')],
  "one index for all": [piece(0, "a", R, '{"n":1}'), piece(0, "b", R, '{"n"'), piece(0, none, none, ":2}")],
  "indexes from three": [piece(3, "a", R, '{"n":1}'), piece(4, "b", R, '{"n":2}')],
  "interleaved pieces": [
    piece(0, "a", R, '{"n"'),
    piece(1, "b", R, '{"n"'),
    piece(0, "", "", ":1}"),
    piece(1, null, null, ":2}"),
  ],
  "no ids and no indexes": [piece(none, none, R, '{"n":1}'), piece(none, none, R, '{"n":2}')],
  "one id for all": [piece(0, "a", R, '{"n":1}'), piece(1, "a", R, '{"n"'), piece(1, "a", none, ":2}")],
  "a new id on every piece": [piece(0, "a", R, '{"n"'), piece(0, "b", none, ":1}"), piece(1, "c", R, '{"n":2}')],
  "the name on every piece": [
    piece(0, "a", R, '{"n"'),
    piece(0, "a", R, ":1}"),
    piece(0, "a", R, ""),
    piece(1, "b", R, '{"n":2}'),
  ],
  "a name in pieces": [piece(0, "a", "s__"), piece(0, none, "read", '{"n":1}'), piece(1, "b", R, '{"n":2}')],
  "a placeholder first": [piece(0, "a", R, "{}"), piece(0, none, none, '{"n":1}'), piece(1, "b", R, '{"n":2}')],
  "arguments as objects": [piece(0, "a", R, { n: 1 }), piece(1, "b", R, { n: 2 })],
};

for (const [fault, pieces] of Object.entries(TWO_CALLS)) {
  test(`two calls are put together with ${fault}, and a plain stop`, async (t) => {
    const { agent, requests } = await agentFor(t, [stream(pieces), "Done."], { provider });
    await agent.invoke("Go.");
    assert.deepEqual(resultsIn(requests[1]), ['read {"n":1}', 'read {"n":2}']);
  });
}

test("empty arguments are an empty object", async (t) => {
  const pieces = [piece(none, "a", R, ""), piece(none, "b", R), piece(none, "c", R, " "), piece(none, "d", R, "null")];
  const { agent, requests } = await agentFor(t, [stream(pieces), "Done."], { provider });
  await agent.invoke("Go.");
  assert.deepEqual(resultsIn(requests[1]), Array(4).fill("read {}"));
});

test("a gateway's signatures go back as they came", async (t) => {
  const extra_content = { google: { thought_signature: "abc" } };
  const details = [
    { type: "reasoning.text", text: "Hm" },
    { type: "reasoning.encrypted", data: "xyz" },
  ];
  const events = [
    ...details.map((each) => chunk({ reasoning_details: [each] })),
    ...stream([{ ...piece(0, "a", R, "{}"), extra_content }]).events,
  ];
  const { agent, requests } = await agentFor(t, [{ events }, "Done."], { provider });
  await agent.invoke("Go.");
  const [, { reasoning_details, tool_calls }] = requests[1].body.messages;
  assert.deepEqual([reasoning_details, tool_calls[0].extra_content], [details, extra_content]);
});

test("Anthropic is sent no thinking whose message or prefix was changed", async (t) => {
  const thought = { reasoning: "Hm.", text: "Yes." };
  const { agent, requests } = await agentFor(t, () => thought);
  await agent.invoke({ id: "first", role: "user", content: "One." }, on);
  await agent.updateState({ messages: [{ id: "first", role: "user", content: "Uno." }] }, on);
  await agent.invoke("Two.", on);
  await agent.invoke("Three.", on);
  const kinds = requests[2].body.messages.map(({ content }) => content.map(({ type }) => type).join());
  assert.deepEqual(kinds, ["text", "text", "text", "thinking,redacted_thinking,text", "text"]);
  assert.deepEqual(
    [requests[2].body.cache_control, requests[2].body.tools.at(-1).cache_control],
    Array(2).fill({ type: "ephemeral" }),
  );
});

test("Gemini is asked again after a malformed call, and a blocked prompt is a refusal", async (t) => {
  const script = [
    { events: [{ candidates: [{ finishReason: "MALFORMED_FUNCTION_CALL" }] }] },
    { events: [{ promptFeedback: { blockReason: "SAFETY" } }] },
  ];
  const { agent } = await agentFor(t, script, { provider: "gemini" });
  assert.equal((await agent.invoke("Go.")).finishReason, "refusal");
});

test("each provider's rules say what is retried", async (t) => {
  const quick = { "retry-after-ms": "1" };
  for (const [provider, refusal, tries] of [
    ["openai", { status: 409, headers: quick }, 3],
    ["gemini", { status: 409, headers: quick }, 1],
    ["anthropic", { status: 529, headers: quick }, 3],
    ["anthropic", { status: 500, headers: { "x-should-retry": "false" } }, 1],
    ["openai", { status: 400, headers: { ...quick, "x-should-retry": "true" } }, 3],
    ["openai", { status: 429, body: { error: { code: "insufficient_quota", message: "Pay" } } }, 1],
    ["openai", { status: 429, headers: { "retry-after": "3600" } }, 1],
    ["gemini", { status: 429, body: { error: { message: "Wait", details: [{ retryDelay: "3600s" }] } } }, 1],
  ]) {
    const { agent, requests } = await agentFor(t, () => refusal, { provider });
    assert.equal((await failure(agent.invoke("Go."), "model_error")).status, refusal.status);
    assert.equal(requests.length, tries, JSON.stringify([provider, refusal]));
  }
});

async function answeredBy(t, model, reply) {
  const sent = [];
  const fetch = async (url, init) => sent.push({ url, ...JSON.parse(init.body) }) && reply();
  const hub = await connected(t, { mcpServers: {} }, { fetch });
  return { sent, run: await createAgent({ hub, model: { model: "m", ...model } }).invoke("Go.") };
}

test("a server that does not stream is understood", async (t) => {
  for (const [model, body] of [
    [{ provider, baseUrl: "http://127.0.0.1:2" }, { choices: [{ message: { content: "Hi." } }] }],
    [{ provider: "openai" }, { output: [{ type: "message", content: [{ type: "output_text", text: "Hi." }] }] }],
    [{ provider: "anthropic" }, { type: "message", content: [{ type: "text", text: "Hi." }] }],
    [
      { provider: "workers-ai", accountId: "a" },
      { result: { response: "Hi." }, errors: [] },
    ],
  ]) {
    assert.equal((await answeredBy(t, model, () => Response.json(body))).run.text, "Hi.");
  }
});

test("addresses are built from the base as people give it, and parameters join the defaults", async (t) => {
  const empty = () => new Response(sse(["[DONE]"]), { headers: { "content-type": "text/event-stream" } });
  const sentBy = async (model) => (await answeredBy(t, model, empty)).sent[0];
  for (const [provider, baseUrl, url] of [
    ["openai", none, "https://api.openai.com/v1/responses"],
    ["anthropic", "https://a.example/v1/", "https://a.example/v1/messages"],
    ["anthropic", "https://a.example/v", "https://a.example/v/v1/messages"],
    ["gemini", "https://a.example/v1beta?k=1", "https://a.example/v1beta/models/m:streamGenerateContent?alt=sse&k=1"],
    ["openai-compatible", "https://a.example/v1/chat/completions?v=2", "https://a.example/v1/chat/completions?v=2"],
  ]) {
    assert.equal((await sentBy({ provider, baseUrl })).url, url);
  }
  const parameters = { generationConfig: { temperature: 0 } };
  assert.deepEqual((await sentBy({ provider: "gemini", maxOutputTokens: 9, parameters })).generationConfig, {
    maxOutputTokens: 9,
    temperature: 0,
  });
  assert.ok(!("store" in (await sentBy({ provider: "openai", parameters: { store: null } }))));
  await failure(sentBy({ provider: "openai", parameters: { tools: [] } }), "invalid_config", /model.parameters.tools/);
});

test("Workers AI is reached through a binding, whose codes say what is retried", async (t) => {
  const asked = [];
  const AI = {
    async run(model, inputs) {
      if (asked.push([model, inputs.messages]) === 1) throw new Error("3040: Capacity temporarily exceeded");
      return new Response(sse([{ response: "It is " }, { response: 42 }, "[DONE]"])).body;
    },
  };
  const hub = await connected(t, { mcpServers: {} }, { env: { AI } });
  const model = { provider: "workers-ai", model: "@cf/a/b" };
  assert.equal((await createAgent({ hub, model }).invoke("Go.")).text, "It is 42");
  assert.equal((await createAgent({ hub, model: { ...model, binding: AI } }).invoke("Go.")).text, "It is 42");
  assert.deepEqual(asked, Array(3).fill(["@cf/a/b", [{ role: "user", content: "Go." }]]));
  await failure(() => createAgent({ hub, model: { ...model, binding: "OTHER" } }), "invalid_config", /model.binding/);
});

test("a function is a model: it streams, calls tools, falls back and is cancelled", async (t) => {
  const { hub } = await agentFor(t, []);
  async function* model({ system, messages, tools }) {
    if (messages.length === 1)
      return yield { toolCalls: [{ name: tools[0].name, arguments: { n: 1n << 60n } }, { name: R }] };
    yield* [`${system} `, { content: messages[2].content[0].text, usage: { inputTokens: 3, outputTokens: 1 } }];
  }
  const broken = () => Promise.reject(new Error("no GPU"));
  const run = await createAgent({ hub, system: "Say:", model: [broken, model] }).invoke("Go.");
  assert.match(run.text, /^Say: read {"n":11529215046068\d+}$/);
  assert.deepEqual([run.state.messages.length, run.usage], [5, { inputTokens: 3, outputTokens: 1 }]);
  await failure(createAgent({ hub, model: broken }).invoke("Go."), "model_error", /^node "model": the model: no GPU$/);
  const aborted = Promise.withResolvers();
  const silent = ({ signal }) => new Promise(() => signal.addEventListener("abort", aborted.resolve));
  await failure(createAgent({ hub, model: { provider: silent, timeoutMs: 20 } }).invoke("Go."), "timeout");
  await aborted.promise;
});
