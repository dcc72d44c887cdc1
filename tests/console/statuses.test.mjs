// What the console says of calls, threads and servers is so, whatever happens behind its back.

import assert from "node:assert/strict";
import { test } from "node:test";
import { startContacts } from "../../examples/servers/contacts.mjs";
import { allowPages, until } from "../support/common.mjs";
import { fakeServer, text } from "../support/fake-server.mjs";
import { scriptedModel } from "../support/model.mjs";
import {
  button,
  callingNamed,
  choose,
  consoleFor,
  field,
  gate,
  gone,
  inspect,
  region,
  say,
  sees,
  status,
  view,
} from "./console.mjs";

const AMOUNT = { type: "object", properties: { amount: { type: "integer" } } };
const TOOLS = [
  { name: "pay", inputSchema: AMOUNT },
  { name: "post", inputSchema: AMOUNT, annotations: { destructiveHint: false } },
  { name: "flaky", inputSchema: AMOUNT, annotations: { readOnlyHint: true } },
];

const cards = (page) => page.locator(".call .badge").allInnerTexts();
const cardsSay = (page, ...labels) =>
  until(
    async () => `${await cards(page)}` === `${labels}`,
    () => labels,
  );
/** The views look again when their tab comes back into use. */
const comeBack = (page) => page.evaluate(() => dispatchEvent(new Event("focus")));

test("statuses in the console", async (t) => {
  let [sent, held, isGone, refusals] = [[], undefined, false, 0];
  const server = await fakeServer(t, {
    tools: TOOLS,
    capabilities: { tools: {}, prompts: {} },
    cors: (request, response) => (isGone ? response.destroy() : allowPages(request, response)),
    async on(x) {
      if (x.method === "prompts/list") return x.error(-32603, "The shelf fell over");
      if (x.tool === "flaky")
        return refusals++ % 2 ? x.result({ ...text("No such row."), isError: true }) : x.http(503);
      if (!x.tool) return;
      sent.push(x.tool);
      await held;
      return x.result(text("sent"));
    },
  });
  const model = await scriptedModel(t, callingNamed);
  const config = { mcpServers: { s: { url: server.url } }, model: model.config, wireLog: true };
  const { worker, open } = await consoleFor(t, config);

  async function chat(t, place) {
    [sent, held] = [[], undefined];
    const page = await open(t, config, place);
    await view(page, "Chat");
    return page;
  }

  async function secondTab(t, page) {
    const other = await open(t, config, "Worker");
    await other.goto(page.url());
    return other;
  }

  for (const place of ["This page", "Worker"]) {
    await t.test(`${place}: a write that is cut short may have run, at once and after the next message`, async (t) => {
      const page = await chat(t, place);
      held = gate();
      await say(page, "Use s__post");
      await until(() => sent.length === 1);
      await (place === "Worker" ? button(page, "Stop").click() : page.reload());
      await sees(page, "s__post may have run");
      await cardsSay(page, "May have run");
      if (place === "Worker") await inspect(page, "chat-may-have-run");
      await button(page, "Continue").waitFor();
      await say(page, "next");
      await button(page, "Drop the doubt and send").click();
      await sees(page, "You said next");
      await cardsSay(page, "May have run");
    });

    await t.test(`${place}: calls that ran, wait or were refused say so, and the audit has them`, async (t) => {
      const page = await chat(t, place);
      await say(page, "Use s__pay and s__pay");
      await button(page, "Approve").first().click();
      await cardsSay(page, "Done", "Waiting");
      await page.reload();
      await cardsSay(page, "Done", "Waiting");
      await button(page, "Refuse…").click();
      await button(page, "Refuse the call").click();
      await status(page, "Done");
      await cardsSay(page, "Done", "Refused");
      await page.getByText("Audit", { exact: true }).click();
      await sees(page, "24 tokens used: 20 in, 4 out.");
      assert.deepEqual(await field(page, "Audit").locator(".badge").allInnerTexts(), [
        "Asked",
        "Asked",
        "Answered",
        "Done",
        "Answered",
        "Refused",
      ]);
      if (place === "Worker") await inspect(page, "chat-audit");
    });

    await t.test(`${place}: a server is seen to go and to come back, and a failed listing says why`, async (t) => {
      const page = await open(t, config, place);
      for (const [wanted, label] of [
        [true, "Down"],
        [false, "Ready"],
      ]) {
        isGone = wanted;
        await until(
          async () => (await comeBack(page)) && region(page, "s").getByText(label, { exact: true }).isVisible(),
        );
      }
      await view(page, "Prompts");
      await sees(page.getByRole("alert"), "The shelf fell over");
      assert.equal(await page.getByText("No prompts").count(), 0);
    });

    await t.test(`${place}: Activity has the reasons, the retries and the wire`, async (t) => {
      const page = await chat(t, place);
      await say(page, "Use s__flaky");
      await status(page, "Done");
      await view(page, "Activity");
      const row = field(page, "Timeline").getByRole("listitem").filter({ hasText: "s__flaky" });
      await sees(row, /retry.*503/);
      await sees(row, /failed\s*No such row\./);
      await button(page, "Wire log").click();
      await sees(field(page, "Wire log"), "tools/call flaky");
    });
  }

  await t.test("Stop while offline says that the run may go on, and stops it once that is possible", async (t) => {
    const page = await chat(t, "Worker");
    await say(page, "hello");
    await status(page, "Done");
    held = gate();
    await say(page, "Use s__post");
    await until(() => sent.length === 1);
    await page.context().setOffline(true);
    await button(page, "Stop").click();
    await status(page, "Out of reach");
    await inspect(page, "chat-offline");
    await page.context().setOffline(false);
    await status(page, "Stopped");
    assert.equal((await worker.json(`threads/${page.url().split("/").at(-1)}`)).status, "aborted");
  });

  await t.test("a tab that loses the race for an approval follows the winner, and its list keeps up", async (t) => {
    const page = await chat(t, "Worker");
    await say(page, "Use s__pay");
    await status(page, "Waiting for you");
    const other = await secondTab(t, page);
    await button(other, "Approve").waitFor();
    // It hears nothing until it has answered too.
    await other.route("**/api/v1/threads?*", (route) => route.abort());
    held = gate();
    await button(page, "Approve").click();
    await until(() => sent.length === 1);
    await button(other, "Approve").click();
    await other.unrouteAll();
    await status(other, "Running");
    held.open();
    await status(other, "Done");
    await gone(field(other, "Threads").getByRole("link").first().locator(".badge"));
    assert.doesNotMatch(await other.getByRole("main").innerText(), /Use an id|interrupt/);
    assert.deepEqual(sent, ["pay"]);
  });

  await t.test(
    "a stale tab drops no approval that it has not shown, and does not make a deleted thread anew",
    async (t) => {
      const page = await chat(t, "Worker");
      await say(page, "hello");
      await status(page, "Done");
      await page.route("**/api/v1/threads?*", (route) => route.abort());
      const thread = `threads/${page.url().split("/").at(-1)}`;
      await worker.api(`${thread}/runs`, { input: "Use s__pay" });
      await say(page, "stale");
      await sees(page, "Not sent");
      assert.equal((await worker.json(thread)).interrupts.length, 1);
      await worker.api(`DELETE ${thread}`);
      await button(page, "Send").click();
      await status(page, "Deleted");
      assert.deepEqual([(await worker.api(thread)).status, await field(page, "Message").inputValue()], [404, "stale"]);
    },
  );

  await t.test("a form follows its schema, and a tool's page offers a login after a logout", async (t) => {
    const [contacts, changing] = [await startContacts(), await fakeServer(t, { tools: [TOOLS[0]] })];
    t.after(contacts.close);
    const page = await open(t, { mcpServers: { crm: { url: contacts.url }, s: { url: changing.url } } });
    const [popup] = await Promise.all([page.waitForEvent("popup"), button(page, "Log in").click()]);
    await button(popup, "Allow").click();
    await view(page, "Tools");
    await choose(page, "s__pay");
    await field(page, "amount").fill("5");
    await choose(page, "crm__search");
    changing.tools = [{ name: "pay", inputSchema: { type: "object", properties: { cents: { type: "integer" } } } }];
    await view(page, "Servers");
    await button(page, "Reconnect").click();
    await until(() => changing.count("tools/list") > 1);
    await button(page, "Log out").click();
    await sees(region(page, "crm"), "Needs a login");
    await view(page, "Tools");
    await sees(page, "crm needs a login.");
    await button(page, "Log in").waitFor();
    await inspect(page, "tool-logged-out");
    await choose(page, "s__pay");
    await field(page, "cents").fill("7");
    await button(page, "Call").click();
    await sees(page, "Success");
    assert.deepEqual(changing.seen.findLast(({ tool }) => tool).params.arguments, { cents: 7 });
  });
});
