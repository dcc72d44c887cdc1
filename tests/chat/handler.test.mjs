// What the handlers do round a run: bodies, users, context and errors.

import assert from "node:assert/strict";
import { test } from "node:test";
import { createAgent, memoryStore } from "waypost";
import { chatTransport, createAgUiHandler, createChatHandler } from "waypost/chat";
import { on } from "../support/agent.mjs";
import { connected, failure, seeded, until } from "../support/common.mjs";
import { serviceFor } from "../support/service.mjs";

const URL = "http://127.0.0.1/api/chat";
const said = (text, id = "m") => ({ id, role: "user", parts: [{ type: "text", text }] });
const post = (body, headers) =>
  new Request(URL, { method: "POST", headers, body: typeof body === "string" ? body : JSON.stringify(body) });
const answerOf = async (response) => [(await response).status, await (await response).text()];

async function agentFor(t, options) {
  const hub = await connected(t, { mcpServers: {}, threadsPerUser: true }, { store: memoryStore() });
  return { hub, agent: createAgent({ hub, model: () => "Hello.", ...options }) };
}

const BAD_BODIES = [
  ["{", /its body is not JSON/],
  ["[]", /its body must be an object/],
  [{ messages: [said("Hi.")] }, /id must be text/],
  [{ id: "", messages: [said("Hi.")] }, /id is empty/],
  [{ id: "t", messages: "Hi." }, /messages must be a list/],
  [{ id: "t", messages: [null] }, /messages\[0\] must be an object/],
  [{ id: "t", messages: [] }, /no message to answer/],
  [{ id: "t", messages: [{ id: "m", role: "user", content: "Hi." }] }, /The message is empty/],
  [{ id: "t", messages: [said(7)] }, /text must be text/],
];

test("a bad body is refused in plain words that name the cause, by a handler and by the Worker", async (t) => {
  const [{ agent }, { api, json }] = [await agentFor(t), await serviceFor(t)];
  const { fetch } = createChatHandler({ agent, onError: assert.fail });
  for (const [body, words] of BAD_BODIES) {
    const [own, workers] = [await answerOf(fetch(post(body))), await answerOf(api("chat", body))];
    assert.deepEqual([own[0], workers], [400, own]);
    assert.match(own[1], words);
  }
  assert.deepEqual([await agent.listThreads(), (await json("threads")).threads], [[], []]);
  assert.equal((await fetch(new Request(URL))).status, 405);
  assert.equal((await fetch(new Request(`${URL}/%E0/stream`))).status, 400);
  assert.equal((await fetch(new Request(`${URL}/t/stream`))).status, 204);
});

test("no damage to a body is the server's failure, or breaks a stream", async (t) => {
  const { agent } = await agentFor(t);
  const [random, junk] = [seeded(), [null, 7, "", "x", [], {}, [null], [{}], true, "__proto__"]];
  const damaged = (value) => {
    if (random(12) === 0) return junk[random(junk.length)];
    if (Array.isArray(value)) return value.map(damaged);
    return typeof value === "object"
      ? Object.fromEntries(Object.entries(value).map(([k, v]) => [k, damaged(v)]))
      : value;
  };
  const call = { type: "tool-x", toolCallId: "c", state: "approval-responded", approval: { id: "a", approved: true } };
  const reply = {
    id: "m-reply",
    role: "assistant",
    parts: [{ type: "step-start" }, { type: "text", text: "Hm" }, call],
  };
  const agUi = {
    threadId: "u",
    runId: "r",
    messages: [
      { id: "s", role: "system", content: "x" },
      { id: "a", role: "assistant", content: "x", toolCalls: [{ id: "c" }] },
      {
        id: "m",
        role: "user",
        content: [{ type: "image", source: { type: "data", value: "AA", mimeType: "image/png" } }],
      },
    ],
    tools: [{ name: "x", description: "x", parameters: { type: "object" } }],
    context: [{ description: "x", value: "x" }],
    state: { x: 1 },
  };
  const options = { agent, onError() {} };
  const targets = [
    [createChatHandler(options), { id: "t", messages: [said("Hi."), reply], answers: { a: {} } }, /\[DONE\]/],
    [createChatHandler(options), { id: "t", messages: [reply, said("Hi.")], trigger: "x" }, /\[DONE\]/],
    [createAgUiHandler(options), agUi, /RUN_FINISHED|RUN_ERROR/],
  ];
  for (let round = 0; round < 300; round++) {
    for (const [{ fetch }, whole, last] of targets) {
      const body = JSON.stringify(damaged(whole));
      const [status, text] = await answerOf(fetch(post(body)));
      assert.ok(status < 500, `${body} gave ${text}`);
      if (status === 200) assert.match(text, last);
    }
  }
});

test("a body past the cap is refused before it has all come, and another site's form is refused", async (t) => {
  const { agent } = await agentFor(t);
  const endless = () => new ReadableStream({ pull: (controller) => controller.enqueue(new Uint8Array(1 << 16)) });
  const large = () => new Request(URL, { method: "POST", body: endless(), duplex: "half" });
  assert.deepEqual(await answerOf(createChatHandler({ agent }).fetch(large())), [413, "The message is too large."]);
  assert.equal((await (await createAgUiHandler({ agent }).fetch(large())).json()).error.code, "body_too_large");
  const body = { id: "t", message: said("Hi.") };
  assert.equal((await createChatHandler({ agent, maxBodyBytes: 20 }).fetch(post(body))).status, 413);
  const { fetch } = createChatHandler({ agent });
  assert.equal((await fetch(post(body, { origin: "https://other.example" }))).status, 400);
  assert.match(await (await fetch(post(body))).text(), /Hello/);
});

test("each user has their own agent, context and live run, whatever the body says", async (t) => {
  const { hub } = await agentFor(t);
  const { promise: released, resolve: release } = Promise.withResolvers();
  const model = async function* ({ system }) {
    yield system;
    await released;
  };
  const userOf = (request) => request.headers.get("user");
  const { fetch } = createChatHandler({
    agent: (request) =>
      userOf(request)
        ? createAgent({ hub: hub.as(userOf(request)), model, system: ({ context }) => `For ${context.name}.` })
        : new Response("Please sign in.", { status: 401 }),
    context: (request) => ({ name: userOf(request) }),
  });
  const body = { id: "t", messages: [said("Hi.")], context: { name: "root" }, system: "For root." };
  assert.deepEqual(await answerOf(fetch(post(body))), [401, "Please sign in."]);
  const anns = await fetch(post(body, { user: "ann" }));
  const stream = (user, method) => fetch(new Request(`${URL}/t/stream`, { method, headers: { user } }));
  await until(async () => (await createAgent({ hub: hub.as("ann"), model }).listThreads()).length);
  assert.deepEqual([(await stream("bob")).status, (await stream("bob", "DELETE")).status], [204, 204]);
  const again = await stream("ann");
  release();
  for (const response of [anns, again]) assert.match(await response.text(), /"For ann\.".*"type":"finish"/s);
});

test("the app hears of a failure with its hint, and may choose the end user's words", async (t) => {
  const { agent } = await agentFor(t, { model: () => Promise.reject(new Error("at 10.0.0.7")) });
  const heard = [];
  const onError = (error) => heard.push(error) && error.code === "model_error" && "Unser Modell ruht.";
  const body = { id: "t", message: said("Hi.") };
  assert.match(await (await createChatHandler({ agent, onError }).fetch(post(body))).text(), /"Unser Modell ruht\."/);
  const context = () => Promise.reject(new Error("at 10.0.0.8"));
  const refused = createChatHandler({ agent, onError, context }).fetch(post({ ...body, id: "u" }));
  assert.deepEqual(await answerOf(refused), [500, "Something went wrong. Please try again."]);
  assert.deepEqual([heard[0].message.includes("10.0.0.7"), heard[1].cause.message], [true, "at 10.0.0.8"]);
  assert.equal((await agent.getState(on)).status, "failed");
});

test("a wrong option is named at once", async (t) => {
  const { agent, hub } = await agentFor(t);
  await failure(() => createChatHandler({ agent: hub }), "invalid_config", /^agent must be an agent/);
  await failure(() => createAgUiHandler({}), "invalid_config", /^agent must be an agent/);
  await failure(() => createChatHandler({ agent, maxBodyBytes: "1mb" }), "invalid_config", /maxBodyBytes/);
  await failure(() => chatTransport(Promise.resolve(agent)), "invalid_config", /not a Promise/);
  await failure(() => chatTransport(agent, { detach: "yes" }), "invalid_config", /detach/);
});
