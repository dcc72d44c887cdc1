import assert from "node:assert/strict";
import { test } from "node:test";
import { until } from "../support/common.mjs";
import { fakeServer } from "../support/fake-server.mjs";
import { scriptedModel } from "../support/model.mjs";
import { userOf } from "./user.mjs";

const chase = {
  state: { payment: "replace" },
  nodes: {
    wait: { waitFor: "paid", output: "payment" },
    pause: { sleep: 3000 },
    thank: { tool: "s__write" },
  },
  edges: [
    ["START", "wait"],
    ["wait", "pause"],
    ["pause", "thank"],
  ],
};

test("a run says what it waits for, and send and wake take it on", async (t) => {
  const server = await fakeServer(t);
  const user = userOf(t, server.url, {}, { graphs: { chase } });
  const paused = await user.run("run", "--thread", "t", "{}");
  assert.equal(paused.code, 5);
  assert.match(paused.stderr, /wait waits for "paid"\n {2}Send it with: waypost send paid --thread t\n$/);
  assert.match((await user.run("threads", "list")).stdout, /^t {2}interrupted .* chase {2}waits for "paid"\n$/);
  const queued = await user.run("run", "--thread", "t", "--if-busy", "queue", "{}");
  assert.match(queued.stderr, /The input is queued/);

  assert.equal((await user.run("send", "paid", '{"amount":', "--thread", "t")).code, 2);
  const send = ["send", "paid", '{"amount": 7}', "--thread", "t", "--key", "k"];
  assert.match((await user.run(...send)).screen, /t {2}interrupted\n.*pause sleeps until \d{4}-/s);
  assert.equal((await user.json(...send)).duplicate, true);
  await until(async () => (await user.run("wake")).code === 0 && server.ran.length > 0);
  await user.run("wake");
  const { state, waiting, queued: left } = await user.json("threads", "show", "t");
  assert.deepEqual([state.payment, waiting.events, left, server.ran], [{ amount: 7 }, ["paid"], undefined, ["write"]]);
  assert.match((await user.run("send", "paid", "--thread", "typo")).stderr, /no thread "typo" yet/);
});

test("schedules are added, listed and removed, and wake --watch runs them", async (t) => {
  const [server, model] = [await fakeServer(t), await scriptedModel(t, (messages) => `Got ${messages.at(-1).content}`)];
  const user = userOf(t, server.url, {}, { model: model.config });
  const schedules = (...words) => user.run("schedules", ...words, "--thread", "t");
  const bad = await schedules("add", "--cron", "0 9 * * *", "--timezone", "Paris", "Report.");
  assert.deepEqual([bad.code, /no time zone "Paris"/.test(bad.stderr)], [2, true]);
  await schedules("add", "--id", "yearly", "--cron", "@yearly", "--timezone", "Europe/Paris", "Report.");
  assert.match(
    (await schedules("list")).stdout,
    /^yearly {2}\d+-12-31T23:00:00Z {2}@yearly \(Europe\/Paris\) {2}"Report."/,
  );

  const watching = user.start("wake", "--watch");
  await schedules("add", "--at", new Date().toISOString(), "Now.");
  await watching.sees(/t {2}done\n {2}Got Now\./);
  watching.child.kill("SIGINT");
  assert.equal((await watching.ended).code, 130);
  assert.deepEqual([(await schedules("remove", "yearly")).code, (await schedules("remove", "yearly")).code], [0, 2]);
});

test("wake does not run one project's schedule on another's servers, unless it is told to", async (t) => {
  const [server, graphs] = [
    await fakeServer(t),
    { pay: { nodes: { pay: { tool: "s__write" } }, edges: [["START", "pay"]] } },
  ];
  const user = userOf(t, server.url, {}, { graphs });
  user.save("other.json", JSON.stringify({ mcpServers: { s: { url: server.url } }, graphs }));
  await user.run("schedules", "add", "--thread", "t", "--at", new Date().toISOString());
  assert.deepEqual([(await user.run("wake", "-c", "other.json")).screen, server.ran], ["0 runs\n", []]);
  assert.deepEqual([(await user.run("wake", "-c", "other.json", "--all")).code, server.ran], [0, ["write"]]);
});
