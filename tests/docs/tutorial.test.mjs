// The tutorial as a reader follows it: its files, and each command of its `console` blocks with what it prints.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { test } from "node:test";
import { serve } from "waypost/node";
import { startBrowser } from "../support/browser.mjs";
import { connected, textOf, until } from "../support/common.mjs";
import { bin, project, runIn } from "../support/project.mjs";
import { blocksIn, fileNamedBy } from "./pages.mjs";

const INSTALLED = ["@modelcontextprotocol/server", "zod", "ai", "@ai-sdk/react", "react", "react-dom"];
const blocks = (...languages) => blocksIn(...languages).filter(({ page }) => page === "docs/tutorial.md");

async function freePort() {
  const { url, close } = await serve({ fetch: async () => new Response() });
  await close();
  return new URL(url).port;
}

/** Runs a command until the test ends. `exec` makes the child the program itself, and not its shell. */
function start(t, cwd, command) {
  const child = spawn("sh", ["-c", `exec ${command}`], { cwd, stdio: ["ignore", "pipe", "inherit"] });
  t.after(() => child.kill());
  return child;
}

const hasPrinted = (child) =>
  Promise.race([once(child.stdout, "data"), once(child, "exit").then(() => Promise.reject(new Error("it ended")))]);

test("the tutorial does what it says", async (t) => {
  const ports = { 4000: await freePort(), 3000: await freePort() };
  const files = blocks("ts", "jsx").map(({ text }) => [
    fileNamedBy(text),
    text.replace(/\b[34]000\b/g, (port) => ports[port]),
  ]);
  const root = await project(Object.fromEntries(files), INSTALLED);
  await hasPrinted(start(t, root, "node shop.ts"));
  const shop = await connected(t, { mcpServers: { shop: { url: `http://127.0.0.1:${ports[4000]}/mcp` } } });
  const refunds = async () => textOf(await shop.call("shop__refunds"));

  async function killInMidWrite(command) {
    const child = start(t, root, command);
    await until(async () => (await refunds()).includes("13"));
    child.kill("SIGINT");
    await once(child, "exit");
    const status = `import { agent } from "./agent.ts"; import { hub } from "./hub.ts";
      console.log((await agent.getState({ thread: "third" })).status); await hub.close();`;
    await until(async () => (await runIn(root, process.execPath, "-e", status)) === "crashed\n");
  }

  for (const step of blocks("console").flatMap(({ text }) => text.split(/^\$ /m).slice(1))) {
    const [command, ...printed] = step.trim().split("\n");
    if (printed[0] === "^C") await killInMidWrite(command);
    else assert.equal((await runIn(root, "sh", "-c", command)).trim(), printed.join("\n"), command);
  }

  const [bundling] = blocks("sh").flatMap(({ text }) => text.match(/(?<=^npx esbuild ).*/m) ?? []);
  await runIn(root, bin("esbuild"), ...bundling.split(" "));
  await hasPrinted(start(t, root, "node server.ts"));
  const page = await (await startBrowser(t)).newPage();
  await page.goto(`http://127.0.0.1:${ports[3000]}`);
  await page.getByLabel("Message").fill("Refund order 9.");
  await page.keyboard.press("Enter");
  await page.getByRole("button", { name: "Approve" }).click();
  await page.getByText("Refunded order 9.").waitFor();
  assert.equal(await refunds(), "Refunded so far: 7, 13, 9.");
});
