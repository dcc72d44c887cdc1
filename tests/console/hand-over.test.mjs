import assert from "node:assert/strict";
import { test } from "node:test";
import { fakeServer } from "../support/fake-server.mjs";
import { scriptedModel } from "../support/model.mjs";
import { TOKEN } from "../support/worker.mjs";
import { button, callingNamed, consoleFor, field, inspect, say, sees, status, submit, view } from "./console.mjs";

const onWorker = (page) => page.getByRole("button", { name: "Worker", exact: true, pressed: true }).waitFor();

test("handing a thread to the Worker", async (t) => {
  const [{ url }, model] = [await fakeServer(t), await scriptedModel(t, callingNamed)];
  const config = { mcpServers: { s: { url } }, model: model.config };
  const { open } = await consoleFor(t, config);

  async function threadThatSays(t, words) {
    const page = await open(t, { ...config, mcpServers: { s: { url }, local: { url } } });
    await view(page, "Chat");
    await say(page, words);
    await status(page, "Done");
    return page;
  }

  await t.test("a fork has its own title, a lost reply does no harm, and the link opens in a new tab", async (t) => {
    const page = await threadThatSays(t, "Use s__read");
    await button(page, "Fork").click();
    await page.getByRole("heading", { name: "Fork of Use s__read" }).waitFor();
    await page.route("**/log?*", (route) => route.fetch().then(() => route.abort()), { times: 1 });
    await button(page, "Hand to Worker").click();
    await sees(page, "Hand it over again if it did not arrive.");
    await button(page, "Hand to Worker").click();
    await onWorker(page);

    const other = await page.context().newPage();
    await other.goto(page.url());
    await field(other, "Token").fill(TOKEN);
    await other.keyboard.press("Enter");
    await sees(other, "It gave: read");
    assert.deepEqual(await field(other, "Threads").locator(".name").allInnerTexts(), ["Fork of Use s__read"]);
  });

  await t.test("a thread that uses a server which the Worker lacks moves only after a warning", async (t) => {
    const page = await threadThatSays(t, "Use local__read");
    await button(page, "Hand to Worker").click();
    await sees(page.getByRole("dialog"), "This thread uses local, which the Worker lacks.");
    await inspect(page, "hand-over-warning");
    await submit(page, "Hand it over");
    await onWorker(page);
  });
});
