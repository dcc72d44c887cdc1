// Threads, in the page and on the Worker.

import assert from "node:assert/strict";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { START, StateGraph } from "waypost";
import { startContacts } from "../../examples/servers/contacts.mjs";
import { startExamples } from "../../examples/servers/index.mjs";
import { readOnly } from "../support/agent.mjs";
import { DEAD, scratch, until } from "../support/common.mjs";
import { fakeServer, frame, text } from "../support/fake-server.mjs";
import { scriptedModel } from "../support/model.mjs";
import { button, choose, consoleFor, field, gate, gone, inspect, region, say, sees, status, view } from "./console.mjs";

const AMOUNT = { type: "object", properties: { amount: { type: "integer" } } };
const TOOLS = [
  readOnly("slow"),
  readOnly("ask"),
  readOnly("visit"),
  { name: "refund", inputSchema: AMOUNT },
  { name: "lose", inputSchema: AMOUNT, annotations: { destructiveHint: false } },
];
const QUESTION = {
  method: "elicitation/create",
  params: {
    message: "Who is it for?",
    requestedSchema: { type: "object", properties: { name: { type: "string" } }, required: ["name"] },
  },
};
const VISIT = { method: "elicitation/create", params: { mode: "url", message: "Pay there.", url: `${DEAD}/pay` } };
const OPENING =
  "## Plan\n\n1. **Count** the `orders`\n2. Write it down\n\n| Item | Left |\n| --- | --: |\n| Map | 3 |\n\n<img src=x> and";

const chunk = (content, finish_reason) =>
  `data: ${JSON.stringify({ choices: [{ delta: { content }, finish_reason }] })}\n\n`;

const lit = (page, node) => page.getByRole("img", { name: `${node} (running)` }).waitFor();

test("threads in the console", async (t) => {
  let held;
  const server = await fakeServer(t, {
    tools: TOOLS,
    async on(x) {
      if (x.tool === "lose") return x.stream().end();
      if (x.tool === "ask" || x.tool === "visit")
        return x.result(
          x.params.inputResponses
            ? text(JSON.stringify(x.params.inputResponses.who))
            : { resultType: "input_required", inputRequests: { who: x.tool === "ask" ? QUESTION : VISIT } },
        );
      if (x.tool !== "slow") return;
      const params = { progressToken: x.params._meta.progressToken, progress: 2, total: 3, message: "Two of three" };
      x.stream().write(frame({ method: "notifications/progress", params }));
      await held;
      return x.response.end(frame({ id: x.id, result: text("at last") }));
    },
  });
  // It calls the tools that the user names, and repeats what they gave.
  const model = await scriptedModel(t, async (messages, response) => {
    const { role, content } = messages.at(-1);
    if (role === "tool") return `It gave: ${content}`;
    if (content === "fail" && held) return response.writeHead(400).end('{ "error": { "message": "No such model" } }');
    if (content !== "plan")
      return content.match(/\w+__\w+/g)?.map((tool) => [tool, { amount: 5, query: "sales" }]) ?? `You said ${content}`;
    response.writeHead(200, { "content-type": "text/event-stream" }).write(chunk(OPENING));
    await held;
    response.end(`${chunk(" the rest.", "stop")}data: [DONE]\n\n`);
  });
  const contacts = await startContacts();
  t.after(contacts.close);
  const flow = {
    state: { reply: "replace" },
    nodes: { check: { tool: "s__slow", output: "reply" } },
    edges: [["START", "check"]],
  };
  const config = { mcpServers: { s: { url: server.url } }, model: model.config, graphs: { flow } };
  const { worker, open } = await consoleFor(t, config);

  async function chat(t, place, own = config) {
    const page = await open(t, own, place);
    await view(page, "Chat");
    return page;
  }

  for (const place of ["This page", "Worker"]) {
    // The views are the same in both places.
    const look = (page, name) => place === "This page" && inspect(page, name);

    await t.test(`${place}: an answer streams, stops, goes on, outlasts a reload and forks`, async (t) => {
      const page = await chat(t, place);
      const log = page.getByRole("log");
      await sees(page, "What shall we do?");
      await look(page, "chat-new");
      await say(page, "hello");
      await status(page, "Done");
      held = gate();
      await say(page, "plan");
      await log.getByRole("cell", { name: "Map" }).waitFor();
      await lit(page, "model");
      assert.deepEqual([await log.locator("strong").innerText(), await log.locator("img").count()], ["Count", 0]);
      await look(page, "chat-streaming");
      await button(page, "Stop").click();
      await status(page, "Stopped");
      await sees(log, "<img src=x> and");
      held.open();
      await button(page, "Continue").click();
      await status(page, "Done");
      await page.reload();
      await sees(log, "and the rest.");

      const original = page.url();
      await button(page, "Fork from this answer").first().click();
      await page.waitForURL((url) => url.href !== original);
      await sees(log, "You said hello");
      await say(page, "another way");
      await sees(log, "You said another way");
      assert.deepEqual(
        model.requests
          .at(-1)
          .messages.filter(({ role }) => role === "user")
          .map(({ content }) => content),
        ["hello", "another way"],
      );
      await button(page, "Delete the thread").click();
      await button(page, "Delete").click();
      await gone(page.getByRole("dialog"));
      await choose(page, "hello");
      await sees(log, "and the rest.");
      assert.equal(await field(page, "Threads").getByRole("listitem").count(), 1);
    });

    await t.test(`${place}: calls show progress, and wait for approvals and answers`, async (t) => {
      const page = await chat(t, place);
      held = gate();
      await say(page, "Use s__slow");
      await sees(page, "Two of three");
      await lit(page, "tools");
      await look(page, "chat-progress");
      // The run is not the view's.
      await view(page, "Activity");
      await sees(field(page, "Timeline"), "running");
      held.open();
      await view(page, "Chat");
      await sees(page, "It gave: at last");

      const ran = server.ran.length;
      await say(page, "Use s__refund");
      await status(page, "Waiting for you");
      await page.reload();
      await region(page, "Allow s__refund?").waitFor();
      await look(page, "chat-approval");
      await button(page, "Edit…").click();
      await field(page, "amount").fill("4");
      await button(page, "Approve with these").click();
      await sees(page, 'It gave: refund {"amount":4');
      await say(page, "Use s__refund");
      await button(page, "Refuse…").click();
      await field(page, "Reason").fill("once is enough");
      await button(page, "Refuse the call").click();
      await sees(page, /It gave: .*refused.*once is enough/);
      assert.deepEqual(server.ran.slice(ran), ["refund"]);

      await say(page, "Use s__refund and s__ask");
      await field(region(page, "s asks"), "name").fill("Ann");
      await look(page, "chat-elicitation");
      await button(page, "Approve").click();
      await until(() => server.ran.length === ran + 2);
      await button(page, "Submit").click();
      await sees(page, 'It gave: {"action":"accept","content":{"name":"Ann"}}');

      await say(page, "Use s__lose");
      await region(page, "Did s__lose run?").waitFor();
      await look(page, "chat-outcome-unknown");
      await page.getByText("It did run").click();
      await field(page, "Its result").fill("seen in the ledger");
      await page.keyboard.press("Enter");
      await sees(page, "It gave: seen in the ledger");

      const sent = () => server.seen.filter(({ tool }) => tool === "lose").length;
      const before = sent();
      await say(page, "Use s__lose");
      await button(page, "Send it again").click();
      await until(() => sent() === before + 2);
      await page.getByText("Waiting for you").first().waitFor();
      await button(page, "Count it as failed").click();
      await sees(page, /It gave: .*count it as failed/);
      assert.equal(sent(), before + 2);

      await say(page, "Use s__visit");
      assert.equal(await region(page, "s asks").getByRole("link").getAttribute("href"), VISIT.params.url);
      await look(page, "chat-elicitation-url");
      await button(page, "I have finished there").click();
      await sees(page, 'It gave: {"action":"accept"}');
    });
  }

  await t.test("a model is named in the console, and its failure can be tried again", async (t) => {
    const page = await chat(t, "This page", { mcpServers: config.mcpServers });
    await button(page, "Name a model").click();
    await field(page, "Base URL").fill(model.config.baseUrl);
    await field(page, "Model").fill("mine");
    await field(page, "API key").fill("a-secret-key");
    await inspect(page, "name-a-model");
    await button(page, "Save").click();
    await gone(page.getByRole("dialog"));
    held = gate();
    await say(page, "fail");
    await sees(page.getByRole("alert"), "No such model");
    await inspect(page, "chat-failed");
    held = undefined;
    await button(page, "Try again").click();
    await sees(page, "You said fail");
    const { model: name, headers } = model.requests.at(-1);
    assert.deepEqual([name, headers.authorization], ["mine", "Bearer a-secret-key"]);
    assert.doesNotMatch(await page.evaluate(() => JSON.stringify(localStorage)), /a-secret-key/);
  });

  await t.test("a run that a reload cut off can go on", async (t) => {
    const page = await chat(t, "This page", { ...config, agent: { leaseMs: 1000 } });
    held = gate();
    await say(page, "Use s__slow");
    await sees(page, "Two of three");
    await page.reload();
    await status(page, "Cut off");
    await inspect(page, "chat-cut-off");
    held.open();
    await button(page, "Continue").click();
    await sees(page, "It gave: at last");
  });

  await t.test("a run waits for a login, and goes on after it", async (t) => {
    const page = await chat(t, "This page", {
      ...config,
      mcpServers: { s: { url: server.url }, crm: { url: contacts.url, required: true } },
    });
    await say(page, "Use crm__search");
    await region(page, "crm needs a login").waitFor();
    await inspect(page, "chat-login");
    const [popup] = await Promise.all([page.waitForEvent("popup"), button(page, "Log in").click()]);
    await button(popup, "Allow").click();
    await sees(page, "It gave: Sales");
  });

  await t.test("a running thread is handed to the Worker, which a reload does not stop", async (t) => {
    const page = await chat(t, "This page");
    held = gate();
    await say(page, "Use s__slow");
    await sees(page, "Two of three");
    const calls = server.count("tools/call");
    await button(page, "Hand to Worker").click();
    await page.getByRole("button", { name: "Worker", exact: true, pressed: true }).waitFor();
    await until(() => server.count("tools/call") === calls + 1);
    await page.reload();
    await lit(page, "tools");
    await button(page, "Stop").click();
    await button(page, "Continue").click();
    await sees(page, "Two of three");
    await page.reload();
    await lit(page, "tools");
    held.open();
    await sees(page, "It gave: at last");
    await status(page, "Done");
    assert.equal((await worker.json(`threads/${page.url().split("/").at(-1)}`)).status, "done");
  });

  await t.test("a paused thread is forked, and the copy is approved on the Worker", async (t) => {
    const page = await chat(t, "This page");
    await say(page, "Use s__refund");
    await status(page, "Waiting for you");
    const [original, ran] = [page.url(), server.ran.length];
    await button(page, "Fork").click();
    await page.waitForURL((url) => url.href !== original);
    await status(page, "Waiting for you");
    await button(page, "Hand to Worker").click();
    await page.getByRole("button", { name: "Worker", exact: true, pressed: true }).waitFor();
    await button(page, "Approve").click();
    await sees(page, "It gave: refund");
    assert.equal(server.ran.length, ran + 1);
    await button(page, "This page").click();
    await sees(field(page, "Threads"), "Waiting for you");
    await until(async () => (await field(page, "Threads").getByRole("listitem").count()) === 1);
  });

  await t.test("a thread whose graph the Worker lacks stays here, unsealed", async (t) => {
    const page = await chat(t, "This page", { mcpServers: config.mcpServers, graphs: { mine: flow } });
    held = undefined;
    await field(page, "Input").fill('{ "nonsense": 1 }');
    await button(page, "Run").click();
    await sees(page.getByRole("alert"), "nonsense");
    await until(async () => (await field(page, "Input").inputValue()) === '{ "nonsense": 1 }');
    await field(page, "Input").fill("");
    await button(page, "Run").click();
    await status(page, "Done");
    await button(page, "Hand to Worker").click();
    await sees(page, 'The Worker has no graph "mine"');
    await button(page, "Run").click();
    await page.getByRole("heading", { name: "check" }).nth(1).waitFor();
  });

  await t.test("a sub-agent's work shows under its node, and a failed node is marked", async (t) => {
    const broken = { ...flow, nodes: { check: { tool: "s__missing", retry: { attempts: 2, delayMs: 1 } } } };
    const lead = await scriptedModel(t, (messages) =>
      messages.at(-1).role === "tool" ? `Heard: ${messages.at(-1).content}` : [["clerk", { task: "Use s__slow" }]],
    );
    const agent = { model: lead.config, agents: { clerk: { model: model.config }, writer: {} } };
    const page = await chat(t, "This page", { ...config, agent, graphs: { broken } });
    held = gate();
    await say(page, "Begin");
    await sees(page, "Two of three");
    await lit(page, "clerk");
    assert.deepEqual(await page.locator(".call .name").allInnerTexts(), ["clerk", "s__slow"]);
    await inspect(page, "chat-team");
    held.open();
    await sees(page, "Heard: It gave: at last");
    await choose(page, "New thread");
    await page.getByRole("combobox", { name: "Graph" }).selectOption("broken");
    await button(page, "Run").click();
    await page.getByRole("img", { name: "check (failed)" }).waitFor();
    await sees(field(page, "Timeline"), "The node is tried again");
  });

  // Its state `readme` is docs/console.png.
  await t.test("on the example servers, a write waits until it is approved", async (t) => {
    const folder = scratch();
    const examples = await startExamples(folder);
    t.after(examples.close);
    const line = "3 orders are open, one for 2 storm lanterns.";
    const shop = await scriptedModel(t, (messages) => {
      const { role, content } = messages.at(-1);
      if (role === "tool")
        return content.startsWith("Added")
          ? "It is noted."
          : "**3 orders** are open. One of them is for 2 storm lanterns.";
      if (content.startsWith("Put")) return [["notes__append", { name: "today", text: line }]];
      return [
        ["orders__count", { status: "open" }],
        ["orders__search", { query: "lantern" }],
      ];
    });
    const page = await chat(t, "This page", { ...examples.config, model: shop.config, agent: { approval: "writes" } });
    await say(page, "How many orders are open?");
    await status(page, "Done");
    await say(page, "Put that in today's note.");
    await status(page, "Waiting for you");
    await inspect(page, "readme");
    const note = join(folder, "notes/today.md");
    assert.equal(existsSync(note), false);
    await button(page, "Approve").click();
    await sees(page, "It is noted.");
    assert.equal(readFileSync(note, "utf8"), `${line}\n`);
  });

  await t.test("a node's own question is answered", async (t) => {
    // No declared node asks one, so the thread comes from a graph in code that has the same name and node.
    const asking = new StateGraph({ reply: "replace" })
      .addNode("check", async (_, ctx) => ({ reply: await ctx.interrupt("How many?") }))
      .addEdge(START, "check")
      .compile({ name: "flow" });
    await asking.invoke({}, { thread: "asked" });
    await worker.api("PUT threads/asked/log", await asking.exportThread({ thread: "asked" }));
    const page = await open(t, config, "Worker");
    await page.goto(`${worker.origin}/#/chat/asked`);
    await sees(region(page, "check asks"), "How many?");
    await button(page, "JSON").click();
    await field(page, "Answer").fill("[12345]");
    await inspect(page, "chat-input");
    await button(page, "Submit").click();
    await status(page, "Done");
    assert.match(await (await worker.api("threads/asked/log?keep=true")).text(), /\[12345\]/);
  });
});
