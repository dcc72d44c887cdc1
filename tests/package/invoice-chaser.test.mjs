// The example, in Node on PostgreSQL and in workerd, killed at each stage.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { globSync, readFileSync } from "node:fs";
import { test } from "node:test";
import { bundled } from "../support/bundled-worker.mjs";
import { scratch, until } from "../support/common.mjs";
import { fakeServer } from "../support/fake-server.mjs";
import { startPostgres } from "../support/postgres.mjs";
import { file } from "../support/programs.mjs";
import { bin, project, runIn } from "../support/project.mjs";
import { killWorkerd, workerFor } from "../support/worker.mjs";

const DAY_MS = 1500;
const cwd = file("examples/invoice-chaser");
const files = globSync(["*.ts", "{package,tsconfig}.json"], { cwd }).map((name) => [
  name,
  readFileSync(`${cwd}/${name}`),
]);
const root = await project(Object.fromEntries(files), ["pg", "@types/pg", "@types/node"]);

test("it type-checks", () => runIn(root, bin("tsc")));

/** `start` is given the app's variables, and gives its `origin` and a way to `kill` it. */
async function chaseThroughKills(t, start) {
  const calls = [];
  const server = await fakeServer(t, {
    tools: ["remind", "escalate"].map((name) => ({ name, inputSchema: { type: "object" } })),
    on: (x) => void (x.tool && calls.push({ what: `${x.tool} ${x.params.arguments.invoice}`, at: Date.now() })),
  });
  const variables = { BILLING_URL: server.url, DAY_MS: `${DAY_MS}` };
  let app = await start(variables);
  const ask = async (path, method, body) => (await fetch(`${app.origin}/invoices/${path}`, { method, body })).json();
  const pay = (invoice) => ask(`${invoice}/paid`, "POST", '{ "id": "pay_1" }');
  async function restart() {
    await app.kill();
    app = await start(variables);
  }

  await ask("early", "POST");
  await restart();
  assert.equal((await pay("early")).state.outcome, "paid");

  const deadlines = {};
  for (const invoice of ["late", "never"]) deadlines[invoice] = (await ask(invoice, "POST")).interrupts[0].until;
  await restart();
  for (const invoice of ["late", "never"]) {
    await until(async () => {
      const { status, interrupts } = await ask(invoice);
      return status === "interrupted" && interrupts[0].until > deadlines[invoice];
    });
  }
  await restart();
  assert.equal((await pay("late")).state.outcome, "paid");
  await restart();
  await until(async () => (await ask("never")).status === "done");
  await restart();

  assert.deepEqual([(await pay("late")).status, (await ask("never")).state.outcome], ["done", "escalated"]);
  // On a slow machine the first restart may take so long that a reminder is due.
  const sent = calls.filter(({ what }) => what !== "remind early");
  assert.deepEqual(sent.map(({ what }) => what).sort(), ["escalate never", "remind late", "remind never"]);
  assert.ok(sent[0].at >= deadlines.late && sent[2].at >= deadlines.never + 7 * DAY_MS);
}

test("in Node on PostgreSQL", async (t) => {
  let kill;
  t.after(() => kill?.());
  const { url } = await startPostgres(t);
  await chaseThroughKills(t, async (variables) => {
    const env = { ...variables, DATABASE_URL: url, PORT: "0" };
    const child = spawn(process.execPath, ["node.ts"], { cwd: root, env, stdio: ["ignore", "pipe", "inherit"] });
    const exited = once(child, "exit");
    kill = () => child.kill("SIGKILL") && exited;
    const [printed] = await once(child.stdout, "data");
    return { origin: /listening at (\S+)/.exec(printed)[1], kill };
  });
});

test("in the Worker", async (t) => {
  const options = { more: await bundled(`${root}/worker.ts`), storage: scratch() };
  await chaseThroughKills(t, async (variables) => {
    const { origin, close } = await workerFor(t, "", variables, options);
    async function kill() {
      killWorkerd();
      await close().catch(() => {});
    }
    return { origin, kill };
  });
});
