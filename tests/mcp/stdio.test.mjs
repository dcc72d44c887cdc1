import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { test } from "node:test";
import { failure, hubFor, until } from "../support/common.mjs";
import { file, isRunning } from "../support/programs.mjs";

const SERVER = { command: process.execPath, args: [file("tests/mcp/stdio-server.mjs")], env: { GIVEN: "yes" } };
const about = async (hub) => (await hub.call("s__about")).structuredContent;
const allGone = (pids) => until(() => !pids.some(isRunning));

test("the environment is minimal, stray text is skipped, and close() leaves no process", async (t) => {
  process.env.SOME_SECRET = "hidden";
  const hub = await hubFor(t, SERVER);
  const { env, pids } = await about(hub);
  assert.deepEqual([env.GIVEN, env.PATH, env.SOME_SECRET], ["yes", process.env.PATH, undefined]);
  assert.match(hub.events.find(({ type }) => type === "warning").message, /Starting up/);
  assert.ok(pids.every(isRunning));
  await hub.close();
  await allGone(pids);
});

test("a crash shows the end of stderr, and the next call starts the server again", async (t) => {
  const hub = await hubFor(t, SERVER);
  const before = await about(hub);
  await failure(hub.call("s__crash"), "outcome_unknown", /exit code 3.*out of cheese$/s);
  await allGone(before.pids);
  assert.notDeepEqual((await about(hub)).pids, before.pids);
});

test("a command that is not installed is named", (t) =>
  failure(
    hubFor(t, { command: "no-such-program", required: true }),
    "unreachable",
    /"no-such-program" could not be started/,
  ));

for (const [how, ending] of [
  ["runs out of work", ""],
  ["is killed", "process.kill(process.pid, 'SIGKILL')"],
]) {
  test(`no process is left when the app ${how}`, async () => {
    const app = `const hub = await (await import("waypost")).connect(${JSON.stringify({ mcpServers: { s: SERVER } })});
      process.stdout.write(JSON.stringify((await hub.call("s__about")).structuredContent.pids), () => { ${ending} })`;
    const child = spawn(process.execPath, ["--input-type=module", "-e", app], { cwd: file("") });
    const [[printed]] = await Promise.all([once(child.stdout, "data"), once(child, "exit")]);
    await allGone(JSON.parse(printed));
  });
}
