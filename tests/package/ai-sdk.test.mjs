import assert from "node:assert/strict";
import { test } from "node:test";
import { createOpenAICompatible } from "@ai-sdk/openai-compatible";
import { generateText, isStepCount, streamText } from "ai";
import { aiSdkTools } from "waypost/ai-sdk";
import { remoteAgent } from "waypost/remote";
import { until } from "../support/common.mjs";
import { TOKEN, workerFor } from "../support/worker.mjs";
import { BIG, PNG, SETTINGS, SHOWN, shop } from "./support/shop.mjs";

const ASKED = [{ role: "user", content: "Go." }];

async function settings({ hub, model }, options) {
  const provider = createOpenAICompatible({
    name: "scripted",
    baseURL: model.baseURL,
    supportsMultiPartToolContent: true,
  });
  return {
    model: provider("scripted"),
    tools: await aiSdkTools(hub, options),
    messages: ASKED,
    stopWhen: isStepCount(9),
  };
}

async function run(world, more, options) {
  const result = streamText({ ...(await settings(world, options)), ...more });
  const [content, added, text] = await Promise.all([result.content, result.responseMessages, result.text]);
  return { content, text, messages: [...(more?.messages ?? ASKED), ...added] };
}

const requestIn = ({ content }) => content.findLast(({ type }) => type === "tool-approval-request");

function answer(world, paused, approved, more) {
  const response = { type: "tool-approval-response", approvalId: requestIn(paused).approvalId, approved };
  return run(world, { messages: [...paused.messages, { role: "tool", content: [response] }], ...more });
}

test("the model gets the tools that it may see, with schemas that can be sent", async (t) => {
  const world = await shop(t, []);
  await run(world);
  const sent = world.model.requests[0].tools.map((tool) => tool.function);
  assert.deepEqual(
    sent.map(({ name }) => name),
    SHOWN,
  );
  assert.deepEqual([sent[0].description, sent[0].parameters.properties.id.maximum], ["Finds an order.", 2 ** 63]);
  assert.deepEqual(sent[1].parameters, { type: "object", properties: {} });
  assert.deepEqual(Object.keys(await aiSdkTools(world.hub, { route: "reading" })), ["s__find"]);
  assert.deepEqual(Object.keys(await aiSdkTools(world.hub, { includeAppOnly: true })), SHOWN);
  await assert.rejects(aiSdkTools(world.hub, { route: "writing" }), { name: "WaypostError" });
});

test("images, structured content and errors reach the model, and all can be stored as JSON", async (t) => {
  const world = await shop(t, [
    [
      ["s__picture", {}],
      ["s__summary", {}],
      ["s__broken", {}],
      ["s__find", { id: "a" }],
    ],
  ]);
  const { messages, content, text } = await run(world);
  const [picture, summary, broken, refused] = world.heard();
  assert.deepEqual(picture, [
    { type: "image_url", image_url: { url: `data:image/png;base64,${PNG}` } },
    { type: "text", text: "[audio/wav left out]" },
    { type: "text", text: "A caption." },
  ]);
  assert.deepEqual([summary, broken, text], [`One order.\n{"id":${BIG}}`, "The shelf is empty.", "Done."]);
  assert.match(refused, /^Error \(invalid_arguments\)/);
  assert.deepEqual(
    messages[2].content.map(({ output }) => output.type),
    ["content", "text", "error-text", "error-text"],
  );
  const { output } = JSON.parse(JSON.stringify(content)).find((part) => part.output?.structuredContent);
  assert.deepEqual(output.structuredContent, { id: BIG });

  await run(world, {}, { images: false });
  assert.equal(world.heard()[0], "[image/png left out]\n[audio/wav left out]\nA caption.");
});

test("a 64-bit id is never sent rounded", async (t) => {
  const world = await shop(t, [[["s__find", { id: JSON.rawJSON(BIG) }]], [["s__find", { id: BIG }]]]);
  await run(world);
  assert.match(world.heard()[0], /write its digits as a string/);
  assert.deepEqual([world.heard()[1], world.calls], [`{"id":${BIG}}`, ["find"]]);
});

test("the config's approval is a tool approval request", async (t) => {
  const world = await shop(t, [[["s__refund", { order: 7 }]]]);
  const paused = await run(world);
  assert.deepEqual([requestIn(paused)?.toolCall.input, world.calls], [{ order: 7 }, []]);
  await answer(world, paused, false);
  assert.deepEqual(world.calls, []);
  await answer(world, paused, true);
  assert.deepEqual([world.heard(), world.calls], [['refund {"order":7}'], ["refund"]]);
});

test("an app's toolApproval may ask a person, but cannot lift the config's approval", async (t) => {
  const world = await shop(t, [[["s__refund", {}]], [["s__refund", {}]]]);
  const never = { toolApproval: () => "not-applicable" };
  for (const more of [never, { toolApproval: () => "approved" }]) {
    await run(world, more);
    assert.match(world.heard()[0], /^Error \(approval_required\)/);
  }
  await answer(world, await run(world, { toolApproval: () => "user-approval" }), true, never);
  assert.match(world.heard()[1], /^Error \(approval_required\)/);
  assert.deepEqual(world.calls, ["refund"]);
});

test("a write in doubt is repeated only if a person approves", async (t) => {
  const turns = [[["s__lost", {}]], [["s__lost", {}]]];
  const world = await shop(t, turns);
  const paused = await run(world);
  assert.match(world.heard()[0], /^Error \(outcome_unknown\)/);
  assert.deepEqual(world.calls, ["lost"]);
  await answer(world, paused, true);
  assert.deepEqual([world.heard()[1], world.calls], ["lost {}", ["lost", "lost"]]);

  const careless = await shop(t, turns);
  await run(careless, { toolApproval: () => "approved" });
  assert.deepEqual(careless.calls, ["lost"]);
});

test("aborting cancels the call", async (t) => {
  const [world, stop] = [await shop(t, [[["s__stuck", {}]]]), new AbortController()];
  const running = run(world, { abortSignal: stop.signal });
  const { response } = await until(() => world.server.seen.find(({ tool }) => tool));
  stop.abort();
  await assert.rejects(running, { name: "AbortError" });
  await until(() => response.destroyed);
});

test("a write that the SDK's own timeout cuts off is in doubt", async (t) => {
  const world = await shop(t, [[["s__stuck", {}]], [["s__stuck", {}]]]);
  const paused = await run(world, { timeout: { toolMs: 50 } });
  assert.match(world.heard()[0], /^Error \(outcome_unknown\)/);
  assert.ok(requestIn(paused));
});

test("generateText runs the tools too", async (t) => {
  const world = await shop(t, [[["s__write", { n: 1 }]]]);
  const { text } = await generateText(await settings(world));
  assert.deepEqual([text, world.heard()], ["Done.", ['write {"n":1}']]);
});

test("a Worker's hub serves as well, and a write whose answer is lost on the way is in doubt", async (t) => {
  const world = await shop(t, [
    [
      ["s__summary", {}],
      ["s__refund", {}],
    ],
    [["s__write", {}]],
    [["s__write", {}]],
  ]);
  const { origin } = await workerFor(t, { mcpServers: { s: { url: world.server.url, ...SETTINGS } } });
  async function lossy(url, request) {
    const response = await fetch(url, request);
    if (url.includes("s__write")) throw new TypeError("fetch failed");
    return response;
  }
  const { hub } = remoteAgent({ url: origin, token: TOKEN, fetch: lossy });
  await run({ ...world, hub }, { toolApproval: () => "approved" });
  assert.deepEqual(
    world.heard().map((said) => said.split(":")[0]),
    ['One order.\n{"id"', "Error (approval_required)", "Error (outcome_unknown)", "Error (outcome_unknown)"],
  );
  assert.deepEqual(world.calls, ["summary", "write"]);
});
