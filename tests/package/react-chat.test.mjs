// The example, built from the tarball and used in Chromium: with its agent in the page, and in a Worker.

import assert from "node:assert/strict";
import { globSync, readFileSync } from "node:fs";
import { test } from "node:test";
import axe from "axe-core";
import { build, preview } from "vite";
import { startBrowser } from "../support/browser.mjs";
import { until } from "../support/common.mjs";
import { file } from "../support/programs.mjs";
import { bin, project, runIn } from "../support/project.mjs";
import { wranglerDev } from "../support/wrangler.mjs";

const cwd = file("examples/react-chat");
const names = globSync(["src/*", "*.{ts,html,jsonc}", "{package,tsconfig}.json"], { cwd });
const files = Object.fromEntries(names.map((name) => [name, readFileSync(`${cwd}/${name}`, "utf8")]));
const { dependencies } = JSON.parse(files["package.json"]);
const linked = [...Object.keys(dependencies), "@types/react", "@types/react-dom", "vite"];
const root = await project(
  files,
  linked.filter((name) => name !== "waypost"),
);

test("it type-checks", async () => {
  await runIn(root, bin("tsc")).catch(({ stdout, message }) => assert.fail(stdout || message));
});

/** Gives the page's address. */
async function start(t, isInWorker) {
  const options = { root, logLevel: "error", build: { outDir: isInWorker ? "dist-worker" : "dist-page" } };
  await build(options);
  const server = await preview({ ...options, preview: { host: "127.0.0.1", port: 0 } });
  t.after(() => server.close());
  const { origin } = new URL(server.resolvedUrls.local[0]);
  if (isInWorker) {
    const url = await wranglerDev(t, root, "--var", `PAGE_ORIGIN:${origin}`);
    await build({ ...options, define: { "import.meta.env.VITE_WORKER_URL": JSON.stringify(url) } });
  }
  return origin;
}

for (const isInWorker of [false, true]) {
  test(`it chats with an agent in ${isInWorker ? "a Worker" : "the page"}`, async (t) => {
    const page = await (await startBrowser(t)).newPage();
    const [errors, requested] = [[], []];
    page
      .on("pageerror", (error) => errors.push(error.message))
      .on("request", (request) => requested.push(request.url()));
    await page.goto(await start(t, isInWorker));
    const [log, card] = [page.getByRole("log"), page.getByRole("form", { name: "Approval" })];
    const press = (name) => page.getByRole("button", { name, exact: true }).last().click();
    const shows = (words) => log.getByText(words).last().waitFor();
    const rests = () => page.getByRole("button", { name: "Send" }).waitFor();
    const titles = (...wanted) =>
      until(async () => `${await page.getByRole("link").allTextContents()}` === `${wanted}`);
    async function say(text) {
      await rests();
      await page.getByLabel("Message").fill(text);
      await press("Send");
    }

    await press("What are my orders?");
    await shows("a storm lantern and a canvas tent");
    await say("Refund the tent");
    await card.waitFor();
    const before = await log.innerText();
    await page.reload();
    await card.waitFor();
    assert.equal(await log.innerText(), before);
    await page.evaluate(axe.source);
    assert.deepEqual(await page.evaluate("axe.run().then(({ violations }) => violations.map(({ id }) => id))"), []);
    await card.getByLabel("amount").fill("100");
    await press("Approve");
    await log.getByRole("paragraph").getByText("Refunded $100 for order 8.").waitFor();
    await press("Regenerate");
    await shows("That refund has been made already.");

    await press("New chat");
    await press("Make the page dark");
    await log.getByRole("paragraph").getByText("The page is dark now.").waitFor();
    assert.equal(await page.evaluate("document.documentElement.style.colorScheme"), "dark");
    await say("Tell me a story");
    await shows("Once a hiker set out");
    await press("Stop");
    await say("Refund it");
    await press("Refuse");
    await shows("I have left it as it was.");
    await rests();
    page.once("dialog", (dialog) => dialog.accept("Hello"));
    await press("Edit");
    await shows("Ask me about your orders");
    await rests();
    await page.reload();
    await shows("Ask me about your orders");
    const story = await log.getByText("Once a hiker set out").innerText();
    assert.ok(story.length < 2000 && !/Refund it/.test(await log.innerText()), story);

    await titles("Make the page dark", "What are my orders?");
    page.once("dialog", (dialog) => dialog.accept("Tent"));
    await press("Rename What are my orders?");
    await page.getByRole("link", { name: "Tent" }).click();
    await shows("That refund has been made already.");
    await say("Hello");
    await titles("Tent", "Make the page dark");
    assert.deepEqual([errors, requested.some((url) => url.endsWith(".wasm"))], [[], !isInWorker]);
  });
}
