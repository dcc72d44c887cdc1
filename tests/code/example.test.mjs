// The example, from the tarball: in a page whose CSP has no `unsafe-eval`, and in the Worker. Each is killed at the pause.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { globSync, readFileSync } from "node:fs";
import { createInterface } from "node:readline";
import { test } from "node:test";
import { build, preview } from "vite";
import { startBrowser } from "../support/browser.mjs";
import { bundled } from "../support/bundled-worker.mjs";
import { scratch, until } from "../support/common.mjs";
import { file } from "../support/programs.mjs";
import { project } from "../support/project.mjs";
import { killWorkerd, workerFor } from "../support/worker.mjs";

const cwd = file("examples/code-mode");
const root = await project(
  Object.fromEntries(globSync("*.{js,html}", { cwd }).map((name) => [name, readFileSync(`${cwd}/${name}`)])),
);
const DONE = "Flagged and reminded 20 customers.";

async function startServers(t) {
  const child = spawn(process.execPath, ["servers.js"], {
    cwd: root,
    env: { PORT: "0" },
    stdio: ["ignore", "pipe", "inherit"],
  });
  t.after(() => child.kill());
  const lines = [];
  createInterface(child.stdout).on("line", (line) => lines.push(line));
  const url = (await until(() => lines.shift())).split(" ").at(-1);
  async function checkWrites() {
    await until(() => lines.at(-1) === "reminded 20 customers");
    assert.deepEqual([lines.length, new Set(lines).size], [21, 21]);
  }
  return { url, checkWrites };
}

test("in a page", async (t) => {
  const { url, checkWrites } = await startServers(t);
  const options = { root, logLevel: "error", define: { "import.meta.env.VITE_SERVERS_URL": JSON.stringify(url) } };
  await build(options);
  const server = await preview({ ...options, preview: { host: "127.0.0.1", port: 0 } });
  t.after(() => server.close());
  const browser = await startBrowser(t);
  async function press(name, expected) {
    const page = await browser.newPage();
    await page.goto(server.resolvedUrls.local[0]);
    await page.getByRole("button", { name }).click();
    await page.getByText(expected).waitFor();
    await page.close();
  }
  await press("Start", "approval: billing__remind");
  await press("Approve", DONE);
  await checkWrites();
});

test("in the Worker", async (t) => {
  const { url, checkWrites } = await startServers(t);
  const options = { more: await bundled(`${root}/worker.js`), storage: scratch() };
  async function post(path) {
    const { origin, close } = await workerFor(t, "", { SERVERS_URL: url }, options);
    const answer = await (await fetch(`${origin}/${path}`, { method: "POST" })).json();
    killWorkerd();
    await close().catch(() => {});
    return answer;
  }
  assert.deepEqual(
    (await post("start")).interrupts.map(({ tool }) => tool),
    ["billing__remind"],
  );
  assert.equal((await post("approve")).text, DONE);
  await checkWrites();
});
