// What is shown or sent is what was meant.

import assert from "node:assert/strict";
import { test } from "node:test";
import { readOnly } from "../support/agent.mjs";
import { until } from "../support/common.mjs";
import { fakeServer, text } from "../support/fake-server.mjs";
import { scriptedModel } from "../support/model.mjs";
import {
  button,
  callingNamed,
  choose,
  consoleFor,
  field,
  gate,
  inspect,
  region,
  say,
  sees,
  status,
  view,
} from "./console.mjs";

const NUMBERS = '{"2":1.10,"1":1e400,"long":0.12345678901234567890,"zero":-0,"none":[]}';
const FORM = {
  type: "object",
  properties: {
    price: { type: "number" },
    share: { type: "number" },
    size: { enum: ["s", "s", "m"] },
    steps: { type: "array", items: { enum: ["up", "down"] }, default: ["up", "up"] },
  },
};
const TOOLS = [
  { ...readOnly("numbers"), inputSchema: FORM },
  { name: "pay", inputSchema: { type: "object", properties: { amount: { type: "integer" } } } },
];
const PROMPT = { name: "greet", arguments: [{ name: "who", required: true }] };
const chunk = (content) => `data: ${JSON.stringify({ choices: [{ delta: { content } }] })}\n\n`;

test("what the console shows and sends", async (t) => {
  const server = await fakeServer(t, {
    tools: TOOLS,
    capabilities: { tools: {}, prompts: {} },
    on(x) {
      if (x.method === "prompts/list") return x.result({ prompts: [PROMPT] });
      if (x.method === "prompts/get") return x.result({ messages: [] });
      return x.tool === "numbers" && x.result(text(NUMBERS));
    },
  });
  const model = await scriptedModel(t, async (messages, response) => {
    const { content } = messages.at(-1);
    if (content === "nothing") return "";
    if (content === "script")
      return [["run_code", { code: "await tools.s__numbers({});\nreturn await tools.s__pay({ amount: 1 });" }]];
    if (content === "learn") return [["remember", { key: "language", value: "Prefers Dutch." }]];
    if (content !== "half") return callingNamed(messages);
    response.writeHead(200, { "content-type": "text/event-stream" }).write(chunk("The first half"));
    await gate();
  });
  const config = { mcpServers: { s: { url: server.url } }, model: model.config, agent: { memory: true } };
  const { worker, open } = await consoleFor(t, { ...config, worker: { gateway: true } });

  async function chat(t, place, own = config) {
    const page = await open(t, own, place);
    await view(page, "Chat");
    return page;
  }

  await t.test("numbers are shown, copied and sent as they were written", async (t) => {
    const page = await open(t, config);
    await view(page, "Tools");
    await choose(page, "s__numbers");
    await field(page, "price").fill("0.12345678901234567890");
    await field(page, "share").fill(".5");
    assert.deepEqual(await field(page, "size").locator("option").allInnerTexts(), ["Not set", "s", "m"]);
    await field(page, "steps 2").selectOption("down");
    await button(page, "Call").click();
    await button(region(page, "Result"), "Copy").click();
    await sees(page, "Copied");
    const copied = await page.evaluate(() => navigator.clipboard.readText());
    assert.equal(
      copied,
      '{\n  "2": 1.10,\n  "1": 1e400,\n  "long": 0.12345678901234567890,\n  "zero": -0,\n  "none": []\n}',
    );
    assert.match(
      server.seen.findLast(({ tool }) => tool).body,
      /"steps":\["up","down"\],"price":0\.12345678901234567890,"share":0\.5\}/,
    );

    await view(page, "Prompts");
    await choose(page, "greet");
    await button(page, "Get prompt").click();
    await field(page, "who").fill("Ann");
    await button(page, "Get prompt").click();
    await sees(page, "Success");
    assert.equal(server.count("prompts/get"), 1);
  });

  await t.test("an edit that does not fit its tool leaves the approval open", async (t) => {
    const page = await chat(t, "This page");
    await say(page, "Use s__pay");
    await button(page, "Edit…").click();
    await button(page, "JSON").click();
    await field(page, "Arguments as JSON").fill('{ "amount": "ten" }');
    await button(page, "Approve with these").click();
    await sees(page.getByRole("alert"), /amount: .*integer/);
    await field(page, "Arguments as JSON").fill('{ "amount": 10 }');
    await button(page, "Approve with these").click();
    await sees(page, 'It gave: pay {"amount":10}');
  });

  for (const place of ["This page", "Worker"]) {
    await t.test(`${place}: a stopped reply and unsent text stay, and memory can be read and forgotten`, async (t) => {
      const page = await chat(t, place);
      await field(page, "Message").fill("not sent yet");
      await page.reload();
      await until(async () => (await field(page, "Message").inputValue()) === "not sent yet");
      await say(page, "half");
      await sees(page, "The first half");
      await button(page, "Stop").click();
      await sees(page, "Stopped here");
      await say(page, "&copy; &#38;lt; &nosuch;");
      await sees(page, "You said © &lt; &nosuch;");
      await say(page, "nothing");
      await sees(page, "The model's reply was empty.");
      await say(page, "learn");
      await sees(page, "It gave:");
      await status(page, "Done");
      await field(page, "Message").fill("later");
      await page.reload();
      await sees(page, "The first half");
      assert.equal(await field(page, "Message").inputValue(), "later");

      await view(page, "Memory");
      await sees(region(page, "language"), "Prefers Dutch.");
      if (place === "Worker") await inspect(page, "memory");
      await button(page, "Forget language").click();
      await sees(page, "Nothing is remembered");
    });
  }

  await t.test("a script is shown with its calls beneath, live and after a reload", async (t) => {
    const page = await chat(t, "This page", { ...config, agent: { code: true } });
    const calls = async () =>
      (await page.locator(".script .call summary").allInnerTexts()).join().replaceAll(/\s+/g, " ");
    await say(page, "script");
    await region(page, "Allow s__pay?").waitFor();
    await sees(page.locator(".script"), "await tools.s__numbers({});");
    assert.equal(await calls(), "s__numbers Done");
    await inspect(page, "chat-script");
    await button(page, "Approve").click();
    await status(page, "Done");
    await page.reload();
    await until(async () => (await calls()) === 's__numbers Done,s__pay {"amount":1} Done');
  });

  await t.test("the gateway's address comes with what to paste, and a lost token with a way to sign in", async (t) => {
    const page = await open(t, config, "Worker");
    await region(page, "Gateway").getByText("Claude Code").click();
    await sees(region(page, "Gateway"), `claude mcp add --transport http waypost ${worker.origin}/mcp`);
    await inspect(page, "gateway");
    await view(page, "Chat");
    await page.route("**/api/v1/**", (route) => route.continue({ headers: { authorization: "" } }));
    await button(page, "Sign in").waitFor();
    assert.doesNotMatch(await page.getByRole("main").innerText(), /Bearer|authorization/);
  });

  await t.test("by keyboard alone, a message is sent and its call approved", async (t) => {
    const page = await open(t, config);
    async function tabTo(name) {
      const hasFocus = () => page.evaluate((name) => document.activeElement.textContent.trim() === name, name);
      for (let presses = 0; !(await hasFocus()); presses++) {
        assert.ok(presses < 60, `Tab does not reach ${name}`);
        await page.keyboard.press("Tab");
      }
      await page.locator(":focus:not([aria-disabled=true])").waitFor();
      await page.keyboard.press("Enter");
    }
    await tabTo("Chat");
    await page.locator("textarea:focus").waitFor();
    await page.keyboard.type("Use s__pay\n");
    await status(page, "Waiting for you");
    await tabTo("Approve");
    await sees(page, "It gave: pay");
  });

  await t.test("no view is wider than a small phone with large text", async (t) => {
    const page = await chat(t, "Worker");
    await say(page, "Use s__pay");
    await status(page, "Waiting for you");
    // As 320 pixels with text at 160%.
    await page.setViewportSize({ width: 200, height: 420 });
    for (const name of ["Chat", "Servers", "Tools", "Prompts", "Memory", "Activity"]) {
      await view(page, name);
      await page.getByRole("heading", { name, level: 1 }).waitFor({ state: "attached" });
      await inspect(page, `large-text-${name.toLowerCase()}`, [["phone", page.viewportSize(), "light"]]);
    }
  });
});
