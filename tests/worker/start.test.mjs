// `npm start` and the console, as a newcomer meets them.

import assert from "node:assert/strict";
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { startBrowser } from "../support/browser.mjs";
import { scratch, until } from "../support/common.mjs";
import { countThenNote, scriptedModel } from "../support/model.mjs";
import { file, isRunning } from "../support/programs.mjs";

test("the console on the example servers", async (t) => {
  const [folder, model] = [scratch(), await scriptedModel(t, countThenNote)];
  const env = {
    ...process.env,
    PORT: "0",
    WAYPOST_DATA: folder,
    WAYPOST_BASE_URL: model.config.baseUrl,
    WAYPOST_MODEL: "m",
  };
  // Not through run.mjs, whose build would replace `dist/` under the other tests.
  const script = 'await (await import("./scripts/start.mjs")).serve()';
  const child = spawn(process.execPath, ["--input-type=module", "-e", script], {
    cwd: file(""),
    env,
    stdio: ["ignore", "pipe", 2],
  });
  t.after(() => child.kill());
  const [address] = String(await once(child.stdout, "data")).match(/http:\S+/);
  const page = await (await startBrowser(t)).newPage();
  const problems = [];
  page.on("pageerror", (error) => problems.push(error));
  await page.goto(address);
  const note = (name) => readFileSync(join(folder, `notes/${name}.md`), "utf8");

  for (const [index, place] of ["on the Worker", "inside this page"].entries()) {
    await t.test(place, async () => {
      if (index > 0) {
        await page.getByRole("combobox").selectOption(place);
        await page.getByLabel("base URL").fill(model.config.baseUrl);
        await page.getByLabel("Model's name").fill("m");
        await page.getByRole("button", { name: "Connect" }).click();
      }
      const agent = page.getByRole("region", { name: "agent" });
      await agent.getByLabel("Message").fill("<img src=x> Count.");
      await agent.getByRole("button", { name: "Send" }).click();
      await agent.getByText("I noted 7 orders.").waitFor();
      assert.equal(await page.locator("img").count(), 0);

      await page.getByText("2026-07-28, 2 tools").waitFor();
      const tool = page.locator("details", { hasText: "orders__search" });
      await tool.locator("summary").click();
      await tool.getByLabel("Arguments").fill('{ "query": "lantern" }');
      await tool.getByRole("button", { name: "Call" }).click();
      await tool.getByText("Storm lantern").waitFor();

      const [popup] = await Promise.all([
        page.waitForEvent("popup"),
        page.getByRole("button", { name: "Log in" }).click(),
      ]);
      await popup.getByRole("button", { name: "Allow" }).click();
      await page.getByText("contacts__search").waitFor();

      const graph = page.getByRole("region", { name: "count-orders" });
      await graph.getByRole("button", { name: "Run" }).click();
      await graph.getByText("done", { exact: true }).waitFor();
      assert.deepEqual(
        [note("today"), note("orders")],
        ["7 orders\n", "There are 7 orders.\n"].map((line) => line.repeat(index + 1)),
      );
      if (process.env.WAYPOST_SCREENSHOTS)
        await page.screenshot({ path: join(process.env.WAYPOST_SCREENSHOTS, `${place}.png`), fullPage: true });
    });
  }
  assert.deepEqual(problems, []);

  await t.test("Ctrl-C leaves no process", async () => {
    const children = String(spawnSync("pgrep", ["-P", `${child.pid}`]).stdout).match(/\d+/g);
    child.kill("SIGINT");
    await until(() => ![child.pid, ...children].some(isRunning));
  });
});
