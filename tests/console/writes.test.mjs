// What the console shows and asks when a write is in doubt, was edited, or would take the place of another.

import assert from "node:assert/strict";
import { test } from "node:test";
import { START, StateGraph } from "waypost";
import { hubFor, until } from "../support/common.mjs";
import { fakeServer, text } from "../support/fake-server.mjs";
import { scriptedModel } from "../support/model.mjs";
import { button, consoleFor, field, gate, inspect, region, say, sees, status, view } from "./console.mjs";

const AMOUNT = { type: "object", properties: { amount: { type: "integer" } } };
const TOOLS = [
  { name: "pay", inputSchema: AMOUNT },
  { name: "post", inputSchema: AMOUNT, annotations: { destructiveHint: false } },
];
const FLOW = {
  state: { amount: "replace", reply: "replace" },
  nodes: { post: { tool: "s__post", arguments: { amount: "{{amount}}" }, output: "reply" } },
  edges: [["START", "post"]],
};

async function isRefused(page, words) {
  await sees(page.getByRole("alert"), "Not sent");
  await until(async () => (await field(page, "Message").inputValue()) === words);
}

test("writes in the console", async (t) => {
  /** The amounts sent in the present test. Each call waits for `held`. */
  let [sent, held] = [[], undefined];
  const server = await fakeServer(t, {
    tools: TOOLS,
    async on(x) {
      if (!x.tool) return;
      sent.push(x.params.arguments.amount);
      await held;
      return x.result(text("sent"));
    },
  });
  const model = await scriptedModel(t, (messages) => {
    const { role, content } = messages.at(-1);
    if (role === "tool") return "Finished.";
    return content.match(/s__\w+/g)?.map((tool) => [tool, { amount: 1000 }]) ?? `You said ${content}`;
  });
  const config = { mcpServers: { s: { url: server.url } }, model: model.config, graphs: { flow: FLOW } };
  const { worker, open } = await consoleFor(t, config);

  async function chat(t, place) {
    [sent, held] = [[], undefined];
    const page = await open(t, config, place);
    await view(page, "Chat");
    return page;
  }

  async function stopInMidWrite(page) {
    held = gate();
    await until(() => sent.length === 1);
    await button(page, "Stop").click();
    await status(page, "Stopped");
  }

  for (const place of ["This page", "Worker"]) {
    await t.test(`${place}: input after a Stop in mid-write is kept until the doubt is settled`, async (t) => {
      const page = await chat(t, place);
      await Promise.all([stopInMidWrite(page), say(page, "Use s__post")]);
      await say(page, "next");
      await isRefused(page, "next");
      if (place === "This page") await inspect(page, "chat-refused");
      await button(page, "Continue").click();
      await region(page, "Did s__post run?").waitFor();
      await button(page, "Send").click();
      await isRefused(page, "next");
      await button(page, "Count it as failed").click();
      await status(page, "Done");
      await button(page, "Send").click();
      await sees(page, "You said next");
      assert.deepEqual(sent, [1000]);
    });

    await t.test(`${place}: an approval is dropped by new input, and a doubt only by choice`, async (t) => {
      const page = await chat(t, place);
      await say(page, "Use s__pay");
      await region(page, "Allow s__pay?").waitFor();
      await Promise.all([stopInMidWrite(page), say(page, "Use s__post")]);
      await say(page, "next");
      await isRefused(page, "next");
      await button(page, "Drop the doubt and send").click();
      await sees(page, "You said next");
      assert.deepEqual(sent, [1000]);
    });

    await t.test(`${place}: an edited call shows what ran, live and after a reload`, async (t) => {
      const page = await chat(t, place);
      const [edited, other] = [page.locator(".call").first(), page.locator(".call").last()];
      const shows = async (standing) => {
        await sees(edited, standing);
        assert.match(await edited.innerText(), /\{"amount":10\}\s+Edited/);
        assert.doesNotMatch(await other.innerText(), /Edited/);
      };
      held = gate();
      await say(page, "Use s__pay and s__pay");
      await button(page, "Edit…").first().click();
      await field(page, "amount").fill("10");
      await button(page, "Approve with these").click();
      await shows("Running");
      held.open();
      await status(page, "Waiting for you");
      await shows("Done");
      await button(page, "Approve").click();
      await status(page, "Done");
      await shows("Done");
      await page.reload();
      await shows("Done");
      assert.deepEqual(sent, [10, 1000]);
    });
  }

  await t.test("a doubt that arose in another tab is not dropped with the approval that this one shows", async (t) => {
    const page = await chat(t, "Worker");
    await say(page, "Use s__pay");
    await status(page, "Waiting for you");
    const other = await open(t, config, "Worker");
    await other.goto(page.url());
    await Promise.all([stopInMidWrite(other), button(other, "Approve").click()]);
    await say(page, "next");
    await isRefused(page, "next");
  });

  await t.test("a write in place of an earlier one is shown beside it, and waits for an answer", async (t) => {
    const page = await chat(t, "Worker");
    const hub = await hubFor(t, server.url);
    // A declared node does not fail after its write, so the threads come from a graph in code of the same name.
    const failing = new StateGraph(FLOW.state)
      .addNode("post", async ({ amount }, ctx) => {
        await ctx.call("s__post", { amount });
        throw new Error("The node failed after its write.");
      })
      .addEdge(START, "post")
      .compile({ name: "flow", hub });
    const answers = {
      send: [() => button(page, "Send it as well").click(), "Done", [1, 2]],
      fail: [() => button(page, "Count it as failed").click(), "Failed", [1]],
      result: [giveResult, "Done", [1]],
    };
    async function giveResult() {
      await page.getByText("Give it a result").click();
      await field(page, "Its result").fill("the first will do");
      await page.keyboard.press("Enter");
      await sees(page.locator(".step"), "the first will do");
    }
    for (const [thread, [answer, ending, amounts]] of Object.entries(answers)) {
      sent = [];
      await assert.rejects(failing.invoke({ amount: 1 }, { thread }), /after its write/);
      await failing.updateState({ amount: 2 }, { thread });
      await worker.api(`PUT threads/${thread}/log`, await failing.exportThread({ thread }));
      await page.goto(`${worker.origin}/#/chat/${thread}`);
      await page.reload();
      await button(page, "Try again").or(button(page, "Continue")).click();
      const card = await region(page, "Send s__post as well?").innerText();
      assert.match(card, /Already sent: s__post.*"amount": 1.*Not sent yet: s__post.*"amount": 2/s);
      if (thread === "send") await inspect(page, "chat-diverged");
      await answer();
      await status(page, ending);
      assert.deepEqual(sent, amounts);
    }
  });
});
