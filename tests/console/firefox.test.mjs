// A second browser, on a page that is served by https.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { request as forward } from "node:http";
import { createServer } from "node:https";
import { test } from "node:test";
import { startContacts } from "../../examples/servers/contacts.mjs";
import { fakeServer } from "../support/fake-server.mjs";
import { startFirefox } from "../support/firefox.mjs";
import { scriptedModel } from "../support/model.mjs";
import { workerFor } from "../support/worker.mjs";
import { callingNamed } from "./console.mjs";

/** A button that has just appeared takes no click. */
const press = (page, name, within = "") =>
  page
    .locator(
      `::-p-xpath(${within}//*[self::a or self::button][not(@aria-disabled="true")][normalize-space()="${name}"])`,
    )
    .click();
const sees = (page, text) =>
  page.waitForFunction((text) => document.body.textContent.includes(text), { polling: 50 }, text);

/** Gives the https origin of a proxy before `origin`. */
async function behindTls(t, origin) {
  const request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=localhost -keyout - -out -";
  const pem = execFileSync("openssl", request.split(" "), { stdio: "pipe" });
  const server = createServer({ key: pem, cert: pem }, (given, response) => {
    const { method, url, headers } = given;
    const relay = (reply) => reply.pipe(response.writeHead(reply.statusCode, reply.headers));
    given.pipe(forward(origin + url, { method, headers }, relay).on("error", () => response.destroy()));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => server.close().closeAllConnections());
  return `https://localhost:${server.address().port}`;
}

async function addAndSay(page, config, words) {
  await press(page, "Add servers");
  await press(page, "Paste a config");
  await page.locator("dialog textarea").fill(JSON.stringify(config));
  await press(page, "Add", "//dialog");
  await page.waitForSelector("dialog", { hidden: true });
  await press(page, "Chat");
  await page.locator("textarea[aria-label=Message]").fill(words);
  await press(page, "Send");
}

test("the console in Firefox", async (t) => {
  const [server, model] = [await fakeServer(t), await scriptedModel(t, callingNamed)];
  const [{ origin }, browser, problems] = [await workerFor(t, { mcpServers: {} }), await startFirefox(t), []];
  async function tabAt(url) {
    const page = await browser.newPage();
    page.on("pageerror", (error) => problems.push(error.message));
    await page.goto(url);
    return page;
  }

  await t.test("from an https page, a write waits in one tab and is approved in another", async (t) => {
    const page = await tabAt(await behindTls(t, origin));
    await addAndSay(page, { mcpServers: { s: { url: server.url } }, model: model.config }, "Use s__write");
    await sees(page, "Allow s__write?");
    const other = await tabAt(await page.evaluate(() => location.href));
    await press(other, "Approve");
    await sees(other, "It gave: write");
    await page.bringToFront();
    await sees(page, "It gave: write");
    assert.deepEqual(server.ran, ["write"]);
  });

  await t.test("a run waits for a login in a popup", async (t) => {
    const [page, contacts] = [await tabAt(origin), await startContacts()];
    t.after(contacts.close);
    await addAndSay(
      page,
      { mcpServers: { crm: { url: contacts.url, required: true } }, model: model.config },
      "Use crm__search",
    );
    await sees(page, "crm needs a login");
    const opened = new Promise((resolve) => page.once("popup", resolve));
    await press(page, "Log in");
    // The popup may close itself before the click is reported as done.
    const allowed = press(await opened, "Allow").catch(() => {});
    await sees(page, "It gave: Sales");
    await allowed;
  });

  assert.deepEqual(problems, []);
});
