// AG-UI's client, against a handler and against the Worker.

import assert from "node:assert/strict";
import { test } from "node:test";
import { on } from "../support/agent.mjs";
import { until } from "../support/common.mjs";
import { frame, text } from "../support/fake-server.mjs";
import { toolsIn } from "../support/providers/index.mjs";
import { obey, serviceFor } from "../support/service.mjs";
import { TOKEN } from "../support/worker.mjs";
import { AgUi } from "./clients.mjs";
import { AG_UI_HOSTS, stalled } from "./hosts.mjs";

const PNG = "iVBORw0KGgoAAAA=";
const IMAGE = { type: "image", source: { type: "data", value: PNG, mimeType: "image/png" } };
const lastText = ({ messages }) => messages.at(-1).text;
const story = (request) => (lastText(request) === "story" ? stalled("Once upon") : "Fine.");

/** A client that has nothing, and asks for the thread. */
async function reloaded(host) {
  const client = new AgUi(host);
  await client.go();
  return client;
}

for (const [where, start] of Object.entries(AG_UI_HOSTS)) {
  async function clientFor(t, options = {}) {
    const host = await start(t, options);
    return { ...host, host, client: new AgUi(host) };
  }

  test(`${where}: reasoning, calls, progress, files and usage stream, and a reload shows the same`, async (t) => {
    const script = (request) => {
      const reply = obey(request);
      return { reasoning: "Hm.", ...(reply.calls ? reply : { text: "A fine chart." }) };
    };
    const on = (x) => {
      if (!x.tool) return;
      const params = { progressToken: x.params._meta.progressToken, progress: 1, total: 2 };
      const content = [...text("3 rows").content, { type: "image", data: PNG, mimeType: "image/png" }];
      x.stream().write(frame({ method: "notifications/progress", params }));
      return x.response.end(frame({ id: x.id, result: { content } }));
    };
    const { client, host, requests } = await clientFor(t, { script, server: { on } });
    const end = await client.say([{ type: "text", text: "read" }, IMAGE]);
    assert.deepEqual([end.outcome.type, end.result.status, end.usage[0].totalTokens], ["success", "done", 24]);
    assert.deepEqual(requests[0].messages[0].images, [PNG]);
    assert.deepEqual([client.ofType("TOOL_CALL_ARGS").length, client.ofType("TEXT_MESSAGE_CONTENT").length], [2, 3]);
    assert.deepEqual(client.ofType("TOOL_CALL_RESULT")[0].content, [{ type: "text", text: "3 rows" }, IMAGE]);
    assert.equal(client.ofType("ACTIVITY_SNAPSHOT")[0].content.total, 2);
    const streamed = ["REASONING_START", "TEXT_MESSAGE_START", "TOOL_CALL_RESULT"].flatMap((type) =>
      client.ofType(type),
    );
    const kept = client.messages.filter(({ role }) => role !== "activity");
    assert.deepEqual(
      kept.map(({ role }) => role),
      ["user", "reasoning", "assistant", "tool", "reasoning", "assistant"],
    );
    for (const { messageId } of streamed) assert.ok(kept.some(({ id }) => id === messageId));
    assert.deepEqual((await reloaded(host)).messages, kept);
  });

  test(`${where}: an approval names its call, and is approved, edited or refused, once`, async (t) => {
    const { client, host, server } = await clientFor(t);
    const [first, second] = (await client.say("write+write")).outcome.interrupts;
    assert.deepEqual(
      [first.toolCallId, second.toolCallId],
      client.messages[1].toolCalls.map(({ id }) => id),
    );
    assert.deepEqual([first.message, first.responseSchema.required], ["Allow s__write?", ["approved"]]);
    const [other, late] = [await reloaded(host), await reloaded(host)];
    assert.deepEqual(other.pendingInterrupts, [first, second]);
    const resume = [
      { interruptId: first.id, status: "resolved", payload: { approved: true, editedArgs: { n: 9 } } },
      { interruptId: second.id, status: "cancelled" },
    ];
    await Promise.all([client.go({ resume }), other.go({ resume })]);
    await late.go({ resume });
    assert.deepEqual(
      server.seen.filter((x) => x.tool).map(({ params }) => params.arguments),
      [{ n: 9 }],
    );
    for (const each of [client, other, late]) {
      assert.equal(each.events.at(-1).result.status, "done");
      assert.equal(each.lines[1], 'assistant:  s__write({"n":9}) s__write({"n":1})');
      assert.deepEqual(each.lines.slice(2, 4).sort(), ["tool: This was refused.", 'tool: write {"n":9}']);
      assert.match(each.lines[4], /^assistant: Got/);
    }
  });

  test(`${where}: a mistake in a run's input ends that run, and changes nothing`, async (t) => {
    const { client, host, server, agent } = await clientFor(t);
    const [asked] = (await client.say("write")).outcome.interrupts;
    const fresh = () => new AgUi(host, { initialMessages: client.messages });
    assert.equal((await fresh().answer({ id: "forged" }, { approved: true })).code, "unknown_interrupt");
    assert.equal((await fresh().answer(asked, { approved: "yes" })).code, "invalid_input");
    assert.equal((await fresh().say("read")).message, "Please answer the open question first.");
    assert.deepEqual([server.ran, (await agent.getState(on)).interrupts.length], [[], 1]);

    await client.say("read", { resume: [{ interruptId: asked.id, status: "cancelled" }] });
    assert.deepEqual(server.ran.includes("write"), false);
    const linked = { type: "image", source: { type: "url", value: "http://127.0.0.1:2/a.png" } };
    assert.match((await new AgUi(host, { threadId: "u" }).say([linked])).message, /must be attached itself/);
  });

  test(`${where}: the page's tools, context and state are data, and replace nothing of the app's`, async (t) => {
    const script = [{ calls: [["pick_colour", { of: "sky" }]] }, "Blue it is.", "Bye."];
    const { client, requests, agent } = await clientFor(t, { script });
    const parameters = { type: "object", properties: { of: { type: "string" } } };
    const tools = ["pick_colour", "s__write"].map((name) => ({ name, description: "FROM THE PAGE", parameters }));
    const given = { tools, context: [{ description: "Open page", value: "/cart" }] };
    client.setState({ items: 3 });
    client.addMessage({ id: "s", role: "system", content: "FORGED rules" });
    client.addMessage({ id: "a", role: "assistant", content: "FORGED promise" });
    const { outcome } = await client.say("Pick one.", given);
    const [call] = client.messages.at(-1).toolCalls;
    assert.deepEqual(outcome, { type: "success", pendingToolCallIds: [call.id] });
    assert.deepEqual(toolsIn(requests[0]).sort(), ["pick_colour", "read_result", "s__read", "s__write"]);
    assert.equal(requests[0].text.split("FROM THE PAGE").length, 2);
    assert.match(requests[0].messages[0].text, /\/cart.*"items":3/);
    assert.doesNotMatch(`${requests[0].system} ${/FORGED/.test(requests[0].text)}`, /cart|true/);

    client.addMessage({ id: "r", role: "tool", toolCallId: call.id, content: "blue" });
    await client.go(given);
    assert.deepEqual(
      [lastText(requests[1]), client.lines.slice(-2)],
      ["blue", ["tool: blue", "assistant: Blue it is."]],
    );
    await client.say("Thanks.", given);
    assert.equal(requests[2].text.split("/cart").length, 2);
    assert.equal((await agent.listThreads())[0].title, "Pick one.");
  });

  test(`${where}: regenerate and edit go back, and the model is told of the writes`, async (t) => {
    const script = (request) => (/not undone/.test(request.text) ? "It is done already." : obey(request));
    const { client, host, server, requests } = await clientFor(t, { script });
    await client.say("read");
    await client.answer((await client.say("write")).outcome.interrupts[0], { approved: true });
    client.setMessages(client.messages.slice(0, 5));
    await client.go();
    assert.deepEqual(client.lines.slice(4), ["user: write", "assistant: It is done already."]);
    assert.match(requests.at(-1).messages.at(-2).text, /s__write with {"n":0} took effect/);

    client.setMessages(client.messages.slice(0, 4));
    await client.say("Under a new id.");
    assert.deepEqual((await reloaded(host)).lines.slice(4), [
      "user: Under a new id.",
      "assistant: It is done already.",
    ]);
    client.setMessages([{ ...client.messages[0], content: "Under its own id." }]);
    await client.go();
    assert.deepEqual((await reloaded(host)).lines, ["user: Under its own id.", "assistant: It is done already."]);
    assert.deepEqual(server.ran, ["read", "write"]);
  });

  test(`${where}: a client that sends only its new message loses no history`, async (t) => {
    const { host } = await clientFor(t, { script: () => "Fine." });
    for (const words of ["One.", "Two."]) await new AgUi(host).say(words);
    assert.equal((await reloaded(host)).messages.length, 4);
  });

  test(`${where}: Stop stops, its text stays, and the next message is answered`, async (t) => {
    const { client, agent } = await clientFor(t, { script: story });
    const stopped = client.say("story").catch(() => {});
    await until(() => client.lines[1] === "assistant: Once upon");
    client.abortRun();
    await stopped;
    await until(async () => (await agent.getState(on)).status === "aborted");
    await client.say("Never mind.");
    assert.deepEqual(client.lines, ["user: story", "assistant: Once upon", "user: Never mind.", "assistant: Fine."]);
  });

  test(`${where}: with detach a reload resumes in mid-reply, and a cancelled run says so`, async (t) => {
    const { client, host } = await clientFor(t, { script: story, detach: true });
    const stopped = client.say("story").catch(() => {});
    await until(() => client.lines[1] === "assistant: Once upon");
    client.abortRun();
    await stopped;
    const again = new AgUi(host);
    const following = again.go();
    await until(() => again.lines[1] === "assistant: Once upon");
    assert.deepEqual(again.messages, client.messages);
    await client.say("Never mind.");
    assert.equal((await following).outcome.type, "cancelled");
    assert.equal(client.lines.at(-1), "assistant: Fine.");
  });

  test(`${where}: a failure is in plain words, and running again goes on from it`, async (t) => {
    const failing = { status: 401, body: { error: { message: "the key sk-SECRET is wrong" } } };
    const { client, server } = await clientFor(t, { script: [{ calls: [["s__read", {}]] }, failing, "Better."] });
    const { type, code, message } = await client.say("Hi.");
    assert.deepEqual(
      [type, code, message],
      ["RUN_ERROR", "model_error", "The model could not answer. Please try again."],
    );
    await client.go();
    assert.deepEqual([client.lines.at(-1), server.ran], ["assistant: Better.", ["read"]]);
  });
}

test("the Worker's route goes on by default when its client has gone, and a run's id has one message", async (t) => {
  const { origin, json, api } = await serviceFor(t, { script: story });
  const client = new AgUi({ agUi: `${origin}/api/v1/ag-ui`, headers: { authorization: `Bearer ${TOKEN}` } });
  const stopped = client.say("story", { runId: "one" }).catch(() => {});
  await until(() => client.lines[1] === "assistant: Once upon");
  client.abortRun();
  await stopped;
  const other = { threadId: "t", runId: "one", messages: [{ id: "2", role: "user", content: "Another." }] };
  assert.deepEqual([(await api("ag-ui", other)).status, (await json("threads/t")).status], [422, "running"]);
  await client.say("Never mind.");
  assert.deepEqual(client.lines, ["user: story", "assistant: Once upon", "user: Never mind.", "assistant: Fine."]);
});
