import assert from "node:assert/strict";
import { fork } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { test } from "node:test";
import { sqliteStore } from "waypost/node";
import { inPage, servePages, startBrowser } from "../support/browser.mjs";
import { scratch, until } from "../support/common.mjs";
import { fakeServer, text } from "../support/fake-server.mjs";
import { file } from "../support/programs.mjs";
import { durable } from "./scenarios.mjs";

const on = { thread: "t" };

/** `begin` starts the run and gives a way to kill it; `perform` uses the graph in what comes after. */
async function killInsideSecondWrite(t, begin, perform) {
  const server = await fakeServer(t, { on: (x) => x.params?.arguments?.n === 2 });
  const config = { mcpServers: { s: { url: server.url } } };
  const graph = (method, ...args) => perform({ config, method, args });
  const kill = begin({ config, method: "invoke", args: [{}, on] });
  await until(() => server.count("tools/call") === 2);
  await kill();

  await until(async () => (await graph("getState", on)).status === "crashed");
  assert.equal((await graph("invoke", {}, on)).code, "thread_interrupted");
  const [unknown] = (await graph("resume", {}, on)).interrupts;
  assert.deepEqual([unknown.kind, unknown.tool, unknown.arguments], ["outcome_unknown", "s__write", { n: 2 }]);
  const [review] = (await graph("resume", { [unknown.id]: { action: "result", result: text("it ran") } }, on))
    .interrupts;
  const { status, state } = await graph("resume", { [review.id]: "yes" }, on);
  assert.deepEqual([status, state.log], ["done", ['write {"n":1}', "it ran", "yes"]]);
  assert.equal(server.count("tools/call"), 2);
}

test("a thread is finished after SIGKILL, with no write repeated", (t) => {
  const path = join(scratch(), "threads.db");
  const begin = (input) => {
    const child = fork(file("tests/runtimes/durable-process.mjs"), [path, JSON.stringify(input)]);
    return () => child.kill("SIGKILL") && once(child, "exit");
  };
  return killInsideSecondWrite(t, begin, (input) => durable(input, sqliteStore(path)));
});

test("a thread is finished after a reload of the page, with no write repeated", async (t) => {
  const page = await (await startBrowser(t)).newPage();
  await page.goto(await servePages(t));
  const begin = (input) => {
    const ended = inPage(page, "durable", input).catch(() => {});
    return () => Promise.all([page.reload(), ended]);
  };
  await killInsideSecondWrite(t, begin, (input) => inPage(page, "durable", input));
});
