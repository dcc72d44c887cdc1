// Finding and calling tools, and what is shown of the calls.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { readOnly } from "../support/agent.mjs";
import { serve, until } from "../support/common.mjs";
import { fakeServer, frame, text } from "../support/fake-server.mjs";
import { button, choose, consoleFor, field, gate, inspect, region, sees, view } from "./console.mjs";

const PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";
const SHIPMENT = {
  type: "object",
  properties: {
    id: { type: "integer", description: "The order's number." },
    speed: { enum: ["slow", "fast", 3], default: "slow" },
    note: { type: "string" },
    memo: { type: "string" },
    gift: { type: "boolean" },
    weight: { anyOf: [{ type: "number", minimum: 0 }, { type: "null" }], default: null },
    to: { $ref: "#/$defs/place" },
    lines: { type: "array", items: { type: "object", properties: { sku: { type: "string" } }, required: ["sku"] } },
    tags: { type: "array", items: { enum: ["fragile", "cold"] } },
    extra: { oneOf: [{ type: "string" }, { type: "array" }] },
  },
  required: ["id", "to"],
  $defs: {
    place: {
      type: "object",
      properties: { city: { type: "string" }, via: { $ref: "#/$defs/place" } },
      required: ["city"],
    },
  },
};

test("tools in the console", async (t) => {
  const { open } = await consoleFor(t);

  async function bench(t, behaviour, tool) {
    const server = await fakeServer(t, behaviour);
    const page = await open(t, { mcpServers: { s: { url: server.url } } });
    await view(page, "Tools");
    if (tool) await choose(page, tool);
    return { page, server };
  }

  await t.test("a form sends just what was entered", async (t) => {
    const tools = [{ name: "ship", description: "Sends an order **today**.", inputSchema: SHIPMENT }];
    const { page, server } = await bench(t, { tools }, "s__ship");
    const sent = async (count) => {
      await button(page, "Call").click();
      await until(() => server.ran.length === count);
      await sees(region(page, "Result"), "Success");
      return server.seen.findLast(({ tool }) => tool);
    };
    await field(page, "id").fill("1.5");
    await button(page, "Call").click();
    await sees(page, "Write a whole number");
    await inspect(page, "form");
    await field(page, "id").fill("7");
    assert.deepEqual((await sent(1)).params.arguments, { id: 7, speed: "slow", to: { city: "" } });

    await field(page, "id").fill("9007199254740993");
    await field(page, "speed").selectOption({ label: "3" });
    await button(page, "Send empty: note").click();
    await field(page, "memo").fill("typed, and taken back");
    await field(page, "memo").fill("");
    await field(page, "gift").selectOption({ label: "false" });
    await button(page, "Send null: weight").click();
    await button(page, "Fill in: via").click();
    await field(page, "city").last().fill("Oslo");
    await button(page, "Fill in: lines").click();
    for (const sku of ["a", "b"]) {
      await button(page, "Add to lines").click();
      await field(page, "sku").last().fill(sku);
    }
    await button(page, "Remove lines 1").click();
    await button(page, "Fill in: tags").click();
    await field(page, "cold").check();
    await field(page, "extra").fill("[1, 2]");
    await view(page, "Servers");
    await page.goBack();
    const { body, params } = await sent(2);
    assert.match(body, /"id":9007199254740993\b/);
    const { id, ...rest } = params.arguments;
    const to = { city: "", via: { city: "Oslo" } };
    assert.deepEqual(rest, {
      speed: 3,
      note: "",
      gift: false,
      weight: null,
      to,
      lines: [{ sku: "b" }],
      tags: ["cold"],
      extra: [1, 2],
    });
    await inspect(page, "form-filled");

    await button(page, "JSON").click();
    const raw = field(page, "Arguments as JSON");
    assert.match(await raw.inputValue(), /"id": 9007199254740993,/);
    await raw.fill('{ "id": 1 "to": 2 }');
    await button(page, "Form").click();
    await sees(page, "Line 1, column 11");
    await raw.fill('{ "id": 1, "to": "nowhere", "other": true }');
    await button(page, "Form").click();
    await button(page, "Call").click();
    await sees(page.getByRole("alert"), "invalid_arguments");
    await inspect(page, "call-refused");
    await field(page, "to").fill('{ "city": "Bergen" }');
    assert.deepEqual((await sent(3)).params.arguments, { id: 1, to: { city: "Bergen" }, other: true });
  });

  await t.test("1,000 tools and a 1 MB result, by keyboard alone", async (t) => {
    const large = JSON.stringify(Array.from({ length: 40_000 }, (_, id) => ({ id, name: `row ${id}` })));
    const tools = Array.from({ length: 999 }, (_, index) => readOnly(`tool_${index}`));
    tools.push(
      readOnly(
        "dump",
        { type: "object", properties: { table: { type: "string" } } },
        { description: "Export every invoice." },
      ),
    );
    const { page, server } = await bench(t, { tools, on: (x) => x.tool && x.result(text(large)) });
    await sees(page, "1,000 tools");
    await inspect(page, "many-tools");
    const tabTo = async (locator) => {
      while (!(await locator.evaluate((element) => element === document.activeElement)))
        await page.keyboard.press("Tab");
    };
    await tabTo(field(page, "Search tools"));
    // Neither word is in the tool as it is typed, so only the hub's search can find it.
    await page.keyboard.type("exporting invoices");
    await sees(page, "s__dump");
    await page.keyboard.press("ArrowDown");
    await page.keyboard.press("Enter");
    await tabTo(field(page, "table"));
    await page.keyboard.type("all\n");
    await sees(page, /Showing 20,000 of/);
    assert.deepEqual(server.seen.at(-1).params.arguments, { table: "all" });
    assert.ok(large.length > 1e6 && (await page.content()).length < 300_000);
    await tabTo(button(page, "Download"));
    const [download] = await Promise.all([page.waitForEvent("download"), page.keyboard.press("Enter")]);
    assert.deepEqual(JSON.parse(readFileSync(await download.path(), "utf8")), JSON.parse(large));
  });

  await t.test("a call shows its progress, can be stopped, and can ask a question", async (t) => {
    const closed = gate();
    const requestedSchema = {
      type: "object",
      properties: { size: { type: "string", oneOf: [{ const: "s", title: "Small" }] } },
    };
    const inputRequests = { q: { method: "elicitation/create", params: { message: "Which size?", requestedSchema } } };
    const on = (x) => {
      if (x.tool === "write")
        return x.result(
          x.params.inputResponses
            ? { ...text(`No ${x.params.inputResponses.q.content.size} left.`), isError: true }
            : { resultType: "input_required", inputRequests },
        );
      if (x.tool !== "read") return;
      const params = {
        progressToken: x.params._meta.progressToken,
        progress: 1,
        total: 4,
        message: "Reading the first",
      };
      return x
        .stream()
        .on("close", closed.open)
        .write(frame({ method: "notifications/progress", params }));
    };
    const { page } = await bench(t, { on }, "s__read");
    await button(page, "Call").click();
    await sees(page, "Reading the first");
    await inspect(page, "call-progress");
    await button(page, "Stop").click();
    await closed;
    await choose(page, "s__write");
    await button(region(page, "s__write"), "Call").click();
    await field(page, "size").selectOption({ label: "Small" });
    await inspect(page, "call-question");
    await button(page, "Submit").click();
    await sees(page, "The tool failed");
    await sees(page, "No s left.");
  });

  await t.test("what a server writes stays text, and loads nothing", async (t) => {
    const asked = [];
    const origin = await serve(t, (request, response) => response.end(String(asked.push(request.url))));
    const markup = `<img src="${origin}/a" onerror="document.title='ran'"><script>document.title='ran'</script>`;
    const description = `${markup}\n\n![chart](${origin}/b) [run](javascript:document.title='ran') [docs](${origin}/c) a &amp; b\n\n${"**a* ".repeat(9000)}`;
    const content = [
      { type: "text", text: markup },
      { type: "image", mimeType: "image/png", data: PIXEL },
      {
        type: "image",
        mimeType: "image/svg+xml",
        data: btoa(`<svg xmlns="http://www.w3.org/2000/svg"><image href="${origin}/d"/></svg>`),
      },
      { type: "resource_link", name: "link", uri: "javascript:document.title='ran'" },
      { type: "novel", size: 1 },
    ];
    const tools = [
      readOnly(
        "odd",
        { type: "object", properties: { constructor: { type: "string", description: markup } } },
        { description, icons: [{ src: `${origin}/e` }] },
      ),
    ];
    const { page } = await bench(t, { tools, on: (x) => x.tool && x.result({ content }) }, "s__odd");
    await field(page, "constructor").fill("x");
    await button(page, "Call").click();
    await sees(region(page, "Result"), markup);
    await page.locator(".detail summary").first().click();
    await sees(region(page, "s__odd"), "a & b");
    assert.equal(await page.locator(".markdown em").count(), 0, "a flood of marks is not paired up");
    await inspect(page, "markup");
    const links = await page.locator(".detail a[target]").evaluateAll((links) => links.map(({ href }) => href));
    assert.deepEqual(links, [`${origin}/b`, `${origin}/c`]);
    assert.deepEqual([await page.locator("img").count(), await page.locator("img[src^='data:']").count()], [2, 2]);
    assert.deepEqual([asked, await page.title()], [[], "Tools · Waypost"]);
    const policy = (await page.request.get(page.url())).headers()["content-security-policy"];
    assert.match(policy, /default-src 'none'.*img-src data:;.*require-trusted-types-for 'script'/);
  });

  await t.test("the timeline has retries and failovers, and the wire log is bounded", async (t) => {
    const primary = await fakeServer(t, { on: (x) => x.tool && x.http(503) });
    const chatter = (x) => {
      const log = (index) =>
        frame({ method: "notifications/message", params: { level: "info", data: `line ${index}` } });
      return x
        .stream()
        .end(
          Array.from({ length: 600 }, (_, index) => log(index)).join("") + frame({ id: x.id, result: text("written") }),
        );
    };
    const replica = await fakeServer(t, { on: (x, own) => x.tool && own.count("tools/call") === 1 && x.http(503) });
    const talker = await fakeServer(t, { on: (x) => x.tool && chatter(x) });
    const mcpServers = {
      db: { url: primary.url, headers: { "X-Key": "a-secret-key" } },
      spare: { url: replica.url, replicaOf: "db", priority: -1 },
      talker: { url: talker.url },
    };
    const page = await open(t, { mcpServers });
    const call = async (tool) => {
      await view(page, "Tools");
      await choose(page, tool);
      await button(page, "Call").click();
      await sees(page, "Success");
      await view(page, "Activity");
    };
    await call("db__read");
    await sees(field(page, "Timeline").getByRole("listitem"), /failover.*From db to spare/);
    await sees(field(page, "Timeline").getByRole("listitem"), /retry.*503/);
    assert.equal(await field(page, "Timeline").getByRole("listitem").count(), 1);
    await inspect(page, "timeline");

    await button(page, "Wire log").click();
    await page.getByText("tools/call read").first().click();
    await sees(page, '"method": "tools/call"');
    await inspect(page, "wire-log");
    const [download] = await Promise.all([page.waitForEvent("download"), button(page, "Download").click()]);
    assert.match(readFileSync(await download.path(), "utf8"), /x-key\\": \\"\[hidden\]/);
    await call("talker__write");
    await button(page, "Wire log").click();
    const rows = field(page, "Wire log").getByRole("listitem");
    await sees(rows.first(), /from talker\s*result/);
    assert.equal(await rows.count(), 500);
    await field(page, "Filter the log").fill("line 599");
    await until(async () => (await rows.count()) === 1);
  });

  await t.test("a listing that makes no sense costs only its view", async (t) => {
    const on = (x) => x.method === "prompts/list" && x.result({ prompts: [{ name: "odd", arguments: 7 }] });
    const { page } = await bench(t, { on, capabilities: { prompts: {} } });
    await view(page, "Prompts");
    await choose(page, "odd");
    await sees(page, "This cannot be shown");
    await view(page, "Servers");
    await sees(page, "Ready");
  });

  await t.test("a template's variables are written as its address wants them", async (t) => {
    const on = (x) => {
      if (x.method === "resources/list") return x.result({ resources: [] });
      if (x.method === "resources/templates/list")
        return x.result({ resourceTemplates: [{ name: "file", uriTemplate: "x://{owner}/{+path}{?ref,line}" }] });
      return x.method === "resources/read" && x.result({ contents: [{ uri: "x://", text: x.params.uri }] });
    };
    const { page } = await bench(t, { on, capabilities: { resources: {} } });
    await view(page, "Resources");
    await choose(page, "file");
    for (const [name, value] of Object.entries({ owner: "a/b", path: "c/d e", line: "1&2" }))
      await field(page, name).fill(value);
    await button(page, "Read").click();
    await sees(page, "x://a%2Fb/c/d%20e?line=1%262");
  });
});
