// One suite for every provider, against the strict servers.

import assert from "node:assert/strict";
import { test } from "node:test";
import { createAgent, memoryStore } from "waypost";
import { agentFor, on, readOnly, textsOf } from "../support/agent.mjs";
import { failure, warningsOf } from "../support/common.mjs";
import { assertOnlyAppended, PROVIDERS, resultsIn, strictModel, toolsIn } from "../support/providers/index.mjs";

const image = (data, mimeType = "image/png") => ({ type: "image", data, mimeType });
const twoCalls = {
  reasoning: "Let me see.",
  text: "Looking it up.",
  calls: [
    ["s__read", { n: 1 }],
    ["s__read", { n: 2 }],
  ],
};
const outputSchema = { type: "object", properties: { count: { type: "integer", minimum: 0 } }, required: ["count"] };

for (const [provider, api] of Object.entries(PROVIDERS)) {
  const setUp = (t, script, options) => agentFor(t, script, { provider, ...options });

  test(`${provider}: streams text, reasoning and calls, and counts tokens`, async (t) => {
    const { agent, requests } = await setUp(t, [twoCalls, "Both are read."], { system: "Be brief." });
    const events = await Array.fromAsync(agent.stream("Go."));
    assert.deepEqual(textsOf(events, "token"), ["Looking", " it", " up.", "Both", " are", " read."]);
    assert.equal(textsOf(events, "reasoning").join(""), "Let me see.");
    assert.deepEqual(resultsIn(requests[1]), ['read {"n":1}', 'read {"n":2}']);
    const { text, usage, state } = events.at(-1);
    assert.deepEqual([text, usage], ["Both are read.", { inputTokens: 20, outputTokens: 4, cachedTokens: 8 }]);
    assert.deepEqual([Object.keys(state), state.messages[1].reasoning], [["messages"], "Let me see."]);
    assert.equal(requests[0].system, "Be brief.");
    assert.match(requests[0].headers.authorization ?? requests[0].headers["x-goog-api-key"], /key-of-the-test$/);
    assert.ok(!JSON.stringify(events).includes("__private__"));
  });

  test(`${provider}: a stored thread only grows, with its signatures, as servers come and go`, async (t) => {
    const script = [twoCalls, { reasoning: "Easy.", text: "One." }, twoCalls, "Two."];
    const { agent, hub, server, model, requests } = await setUp(t, script, { store: memoryStore(), system: "Hi." });
    await agent.invoke("First.", on);
    await hub.addServer("other", { url: server.url });
    await hub.removeServer("s");
    assert.equal((await createAgent({ hub, model: model.config, system: "Hi." }).invoke("Second.", on)).text, "Two.");
    assertOnlyAppended(requests);
    const opaque = { openai: /encrypted_content/g, anthropic: /"signature"/g, gemini: /"thoughtSignature":"(?!skip)/g };
    assert.equal(requests[3].text.match(opaque[provider] ?? /"reasoning(_content)?":/g).length, 3);
    assert.match(resultsIn(requests[3])[2], /unknown_tool/);
  });

  test(`${provider}: takes over a thread from every other provider`, async (t) => {
    const { agent, hub, requests } = await setUp(t, () => "Mine now.", { store: memoryStore() });
    for (const other of Object.keys(PROVIDERS)) {
      const model = await strictModel(t, other, [twoCalls, twoCalls, { reasoning: "So.", text: "Done." }]);
      await createAgent({ hub, model: model.config }).invoke("Go.", on);
      assert.equal((await agent.invoke("And you?", on)).text, "Mine now.");
    }
    assert.equal(resultsIn(requests.at(-1)).length, 20);
    assertOnlyAppended(requests);
  });

  test(`${provider}: sends images from the user and from tools`, async (t) => {
    const content = [image("dG9vbA=="), image("c3Zn", "image/svg+xml")];
    const server = { on: (x) => x.tool && x.result({ content }) };
    const { agent, requests } = await setUp(t, [{ calls: [["s__read", {}]] }, "Seen."], { server });
    await agent.invoke([{ type: "text", text: "Look." }, image("dXNlcg==")]);
    assert.deepEqual(
      requests[1].messages.flatMap(({ images }) => images),
      ["dXNlcg==", "dG9vbA=="],
    );
    assert.deepEqual(resultsIn(requests[1]), ["[image/svg+xml left out]"]);
  });

  test(`${provider}: accepts any history that edits can leave`, async (t) => {
    const { agent, requests } = await setUp(t, () => "Fine.");
    const call = (id, name = "s__read") => ({ id, name, arguments: "{cut" });
    const run = await agent.invoke([
      { role: "assistant", content: "" },
      { role: "tool", toolCallId: "gone", content: "An orphan." },
      { role: "assistant", content: " ", toolCalls: [call("a"), call("x".repeat(99), "made up!"), call("b", "")] },
      { role: "user", content: "" },
      { role: "tool", toolCallId: "b", content: [] },
      { role: "assistant", content: "One." },
      { role: "assistant", content: "Two." },
    ]);
    assert.deepEqual([run.text, resultsIn(requests[0]).length], ["Fine.", 3]);
    assert.match(requests[0].text, /An orphan/);
  });

  test(`${provider}: a call that was cut off is never run`, async (t) => {
    for (const written of ['{"n":1,"text":"hal', ""]) {
      if (provider === "workers-ai" && !written) continue;
      const { agent, server, requests } = await setUp(t, [
        { calls: [["s__read", written]], isCut: true },
        { text: "Sor", isCut: true },
      ]);
      const { finishReason } = await agent.invoke("Go.");
      assert.deepEqual([server.ran, finishReason], [[], "length"]);
      assert.match(resultsIn(requests[1])[0], /not a whole JSON object/);
    }
  });

  test(`${provider}: retries a 429, an error inside a stream and a stream that stops short`, async (t) => {
    const busy = { status: 429, headers: { "retry-after-ms": "1" } };
    const { agent } = await setUp(t, [busy, { events: [api.overloaded] }, { events: [] }, "At last."], {
      limits: { maxRetries: 3 },
    });
    assert.equal((await agent.invoke("Go.")).text, "At last.");
  });

  test(`${provider}: an error after tokens were shown fails the run, which can be resumed`, async (t) => {
    const begun = api.write({ text: "Half an answer", calls: [] }, { input: [], messages: [] }).slice(0, -2);
    const { agent, requests } = await setUp(t, [{ events: [...begun, api.overloaded] }, "Whole."]);
    await failure(Array.fromAsync(agent.stream("Go.", on)), "model_error", /Try later/);
    assert.equal(requests.length, 1);
    assert.deepEqual(
      (await agent.resume({}, on)).state.messages.map(({ content }) => content),
      ["Go.", "Whole."],
    );
  });

  test(`${provider}: falls back after a refusal and after a silence`, async (t) => {
    const { hub, model, requests } = await setUp(t, [{ status: 401 }, { events: [], hangs: true }, "Third."]);
    const agent = createAgent({ hub, model: [model.config, { ...model.config, timeoutMs: 500 }, model.config] });
    const events = await Array.fromAsync(agent.stream("Go."));
    assert.deepEqual(
      events.filter(({ type }) => type === "fallback").map(({ error }) => error.code),
      ["model_error", "timeout"],
    );
    assert.deepEqual([events.at(-1).text, requests.length], ["Third.", 3]);
  });

  test(`${provider}: gives an answer in a schema, and is told when it does not`, async (t) => {
    const script = [{ calls: [["s__read", {}]] }, '{"count":-1}', 'Here:\n```json\n{"count":3}\n```'];
    const { agent, requests } = await setUp(t, script, { outputSchema });
    const { output, usage } = await agent.invoke("Count.");
    assert.deepEqual([output, usage.outputTokens], [{ count: 3 }, 6]);
    assert.match(requests[2].messages.at(-1).text, /at "count"/);
    assertOnlyAppended(requests);
  });

  test(`${provider}: gets schemas that it accepts, while arguments are held to the originals`, async (t) => {
    const branch = (key) => ({ properties: { [key]: { type: "string" } }, required: [key] });
    const tools = [
      readOnly("union", { oneOf: [branch("id"), branch("name")] }),
      readOnly("bare", { type: "object", properties: { list: { type: "array" }, map: { type: "object" } } }),
      readOnly("tree", {
        $ref: "#/$defs/n",
        $defs: { n: { type: "object", properties: { kid: { $ref: "#/$defs/n" } } } },
      }),
      readOnly("remote", { type: "object", properties: { a: { $ref: "https://example.com/a.json" } } }),
    ];
    const calls = [
      ["s__union", { id: "1", name: "both" }],
      ["s__tree", { kid: { kid: { kid: 5 } } }],
      ["s__union", { id: "1" }],
    ];
    const { agent, hub, server, requests } = await setUp(t, [{ calls }, "Done."], { server: { tools } });
    await agent.invoke("Go.");
    assert.deepEqual(toolsIn(requests[0]), ["s__union", "s__bare", "s__tree", "read_result"]);
    assert.deepEqual(
      [server.ran, resultsIn(requests[1]).filter((text) => /invalid_arguments/.test(text)).length],
      [["union"], 2],
    );
    assert.deepEqual(
      warningsOf(hub).map((warning) => /"s__remote".*example\.com/.test(warning)),
      [true],
    );
  });

  test(`${provider}: is never sent more tools than it takes`, async (t) => {
    const tools = Array.from({ length: 600 }, (_, n) => readOnly(`tool${n}`));
    const { agent, requests } = await setUp(t, ["Fine."], { server: { tools }, searchAbove: 10_000 });
    await agent.invoke("Go.");
    assert.deepEqual(toolsIn(requests[0]), ["read_result", "search_tools", "call_tool"]);
  });

  test(`${provider}: a history that it finds too long is summarised, and stays whole`, async (t) => {
    const script = ({ system, messages }) => {
      if (messages.map(({ text }) => text).join("").length > 3000) return { status: 400, body: api.tooLong };
      return system?.includes("summary") ? "They like tea." : { reasoning: "Hm.", text: "Noted." };
    };
    const { agent, requests } = await setUp(t, script);
    for (const n of [1, 2, 3, 4]) await agent.invoke(`${n} ${"tea ".repeat(290)}`, on);
    assert.deepEqual(
      requests.at(-1).messages.map(({ text }) => text.slice(-14).trim()),
      ["They like tea.", "a tea tea tea", "Noted.", "a tea tea tea"],
    );
    assertOnlyAppended(requests.slice(-2));
    assert.equal((await agent.getState(on)).state.messages.length, 8);
  });
}
