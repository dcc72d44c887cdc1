// Adding, removing and diagnosing servers, and the settings behind that.

import assert from "node:assert/strict";
import { test } from "node:test";
import { DEAD } from "../support/common.mjs";
import { fakeServer, TOOLS } from "../support/fake-server.mjs";
import { TOKEN } from "../support/worker.mjs";
import { button, consoleFor, field, inspect, invitation, paste, region, sees, submit, view } from "./console.mjs";

const stored = (page) => page.evaluate(() => JSON.stringify(localStorage));

test("servers in the console", async (t) => {
  const { worker, open } = await consoleFor(t);

  await t.test("with nothing set up, each view says what to do", async (t) => {
    const page = await open(t);
    const views = {
      Servers: "No servers yet",
      Tools: "No tools",
      Resources: "No resources",
      Prompts: "No prompts",
      Chat: "Chat needs a model",
      Memory: "Nothing is remembered",
      Activity: "No calls yet",
    };
    for (const [name, text] of Object.entries(views)) {
      await view(page, name);
      await sees(page, text);
      await inspect(page, `empty-${name.toLowerCase()}`);
    }
    const background = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
    const light = await background();
    await button(page, "Switch between light and dark").click();
    await page.reload();
    await sees(page, "No calls yet");
    assert.notEqual(await background(), light);
  });

  await t.test("one is added by its URL, outlasts a reload, and is removed", async (t) => {
    const [page, server] = [await open(t), await fakeServer(t)];
    await button(page, "Add servers").click();
    await field(page, "URL").fill(` ${server.url.replace("http://", "")} `);
    await field(page, "Bearer token").fill("Bearer my-own-secret");
    await inspect(page, "add-by-url");
    await submit(page, "Add");
    const card = region(page, "server");
    for (const text of ["Ready", "2026-07-28", "2 tools", /\d+ m?s to connect/]) await sees(card, text);
    assert.equal(server.seen.at(-1).headers.authorization, "Bearer my-own-secret");
    assert.doesNotMatch(await stored(page), /my-own-secret/);

    server.tools = [...TOOLS, { name: "third", inputSchema: { type: "object" } }];
    await page.reload();
    await sees(card, "3 tools");
    await button(page, "Remove server").click();
    await inspect(page, "remove");
    await submit(page, "Remove");
    await page.reload();
    await sees(page, "No servers yet");
  });

  await t.test("configs are taken as people paste them", async (t) => {
    const [page, server] = [await open(t), await fakeServer(t)];
    const one = `{ "url": "${server.url}" }`;
    const pastes = {
      claude: `\ufeff{\r\n "mcpServers": { "claude": ${one}, "files": { "command": "npx", "args": ["-y", "files"] } } }`,
      settings: `{ "editor.fontSize": 14, // mine\n "mcp": { "servers": { "settings": ${one}, }, }, }`,
      fenced: `\`\`\`json\n{ "servers": [{ "name": "fenced", "url": "${server.url}" }] }\n\`\`\``,
      cut: `"cut": ${one},`,
      top: `{\n\u00a0\u00a0"top": { "transport": "streamable_http", "url": "${server.url}" }, "off": { "url": "${DEAD}", "disabled": true } }`,
    };
    for (const [name, text] of Object.entries(pastes)) {
      await paste(page, text);
      await submit(page, "Add");
      await sees(region(page, name), "2 tools");
    }
    await sees(region(page, "files"), "Down");
    await sees(region(page, "off"), "Disabled");
    assert.equal(await field(page, "Warnings").count(), 0);

    await paste(
      page,
      `{ "inputs": [{ "id": "api-key" }], /* \${unused} */
  "servers": { "cut": { "type": "http", "url": "${server.url}", "headers": { "X-Key": "\${input:api-key}" }, "colour": 1 } } }`,
    );
    await sees(page, "Replaces cut.");
    await page.getByLabel("Value of").fill("a-secret-key");
    await inspect(page, "paste");
    await submit(page, "Add");
    assert.ok(server.seen.some(({ headers }) => headers["x-key"] === "a-secret-key"));
    assert.doesNotMatch(await stored(page), /a-secret-key/);
    await sees(field(page, "Warnings"), "colour");
    await inspect(page, "servers-many");

    const other = await page.context().newPage();
    await other.goto(worker.origin);
    await sees(region(other, "cut"), "Needs a secret");
    await button(other, "Edit config").click();
    await other.getByRole("dialog").getByLabel("Value of").fill("a-secret-key");
    await submit(other, "Save");
    await sees(region(other, "cut"), "Ready");
  });

  await t.test("a mistake is shown by its place, and loses nothing", async (t) => {
    const server = await fakeServer(t);
    const page = await open(t, { mcpServers: { kept: { url: server.url } } });
    const [before, dialog] = [await stored(page), page.getByRole("dialog")];
    const mistakes = [
      ['{ "mcpServers": { “a”: {} } }', /Line 1, column 19: .*straight/],
      [`{ "url": "${server.url}" }`, "this server has no name"],
      ['{ "servers": { "a": {}, "a": {} } }', 'a second server named "a"'],
      ["[1]", "This names no server"],
      [`{ "servers": { "a": { "url": "${server.url}", "denny": ["x"] } } }`, /denny/],
      ['{\n  "mcpServers": {\n    "a": { "url": "x" }\n    "b": {}\n  }\n}', "Line 4, column 5: a comma is missing"],
    ];
    for (const [text, message] of mistakes) {
      await paste(page, text);
      await button(page, "Add").click();
      await sees(dialog.getByRole("alert"), message);
    }
    await inspect(page, "paste-mistake");
    await button(page, "Show me where").click();
    assert.equal(await page.evaluate(() => String(getSelection())), '"b"');
    await page.keyboard.press("Escape");
    await sees(region(page, "kept"), "Ready");
    await button(page, "Add servers").click();
    assert.equal(await page.getByLabel("Config from").inputValue(), mistakes.at(-1)[0]);
    assert.equal(await stored(page), before);
  });

  await t.test("an edited config keeps its shape and its comments", async (t) => {
    const [page, server] = [await open(t), await fakeServer(t)];
    await button(page, "Edit config").click();
    await field(page, "Config").fill(`// Mine.\n{ "servers": [{ "name": "a", "url": "${server.url}" }] }`);
    await submit(page, "Save");
    await paste(
      page,
      `"b": { "url": "${server.url}", "tools": { "read": { "schema": { "maximum": 9007199254740993 } } } }`,
    );
    await submit(page, "Add");
    await button(page, "Remove a").click();
    await submit(page, "Remove");
    await sees(page, "1 of 1 ready");
    await button(page, "Edit config").click();
    assert.match(
      await field(page, "Config").inputValue(),
      /^\/\/ Mine\.\n.*"servers": \[.*"name": "b".*9007199254740993/s,
    );
    await inspect(page, "edit-config");
  });

  await t.test("a CORS fault comes with its fix, which works", async (t) => {
    let [fix, optionsStatus] = [[], undefined];
    const cors = (request, response) => {
      for (const line of fix) response.setHeader(...line.split(": "));
      return request.method === "OPTIONS" && response.writeHead(fix.length > 0 ? optionsStatus : 405).end();
    };
    const page = await open(t, {
      mcpServers: { crm: { url: (await fakeServer(t, { cors })).url }, dead: { url: DEAD } },
    });
    await sees(region(page, "dead"), "unreachable");
    await sees(region(page, "crm"), "no_cors");
    await inspect(page, "cors");
    await button(page, "Copy the fix").click();
    await sees(page, "Copied");
    optionsStatus = Number((await region(page, "crm").innerText()).match(/OPTIONS with status (\d+)/)[1]);
    fix = (await page.evaluate(() => navigator.clipboard.readText())).split("\n");
    await button(page, "Reconnect").click();
    await sees(region(page, "crm"), "Ready");
  });

  await t.test("the Worker asks for its token, and a link with a wrong one changes nothing", async (t) => {
    const page = await open(t);
    await page.goto(`${worker.origin}/#${invitation("wrong", { mcpServers: { planted: { url: DEAD } } })}`);
    await field(page, "Token").fill("also wrong");
    await page.keyboard.press("Enter");
    await sees(page.getByRole("alert"), "unauthorized");
    await inspect(page, "sign-in");
    await field(page, "Token").fill(TOKEN);
    await page.keyboard.press("Enter");
    await sees(page, "No servers yet");
    assert.equal(page.url(), `${worker.origin}/?on=worker`);
    assert.doesNotMatch(await stored(page), new RegExp(`planted|${TOKEN}`));
  });
});
