import assert from "node:assert/strict";
import { test } from "node:test";
import { memoryStore } from "waypost";
import { agentFor, calling, resultsOf } from "../programs/support.mjs";
import { failure } from "../support/common.mjs";
import { DAY, graphOf, HOUR, keysOf, MINUTE, NEW_YEAR, on, virtualClock } from "./support.mjs";

/** Wakes a schedule at each of its times in 2030, and gives those as the clocks of its zone showed them. */
async function yearOf(t, cron, timezone) {
  const [advance, times] = [virtualClock(t), []];
  const format = new Intl.DateTimeFormat("sv", { timeZone: timezone, dateStyle: "short", timeStyle: "short" });
  const graph = graphOf(() => void times.push(format.format(Date.now())));
  let { next } = await graph.schedule({ cron, timezone }, on);
  for (; next < NEW_YEAR + 365 * DAY; [{ next }] = await graph.schedules(on)) {
    advance(next - Date.now() - 1);
    assert.deepEqual(await graph.wake(), []);
    advance(1);
    assert.equal((await graph.wake()).length, 1);
  }
  return times;
}

const days = (times) => new Set(times.map((time) => time.slice(0, 10))).size;
const otherThan = (clock, times) => times.filter((time) => !time.endsWith(clock));

test("a year of weekdays at nine in Paris", async (t) => {
  const times = await yearOf(t, "0 9 * * 1-5", "Europe/Paris");
  assert.deepEqual([times.length, days(times), otherThan("09:00", times)], [261, 261, []]);
});

test("the time that spring skips runs when the clocks have changed", async (t) => {
  const times = await yearOf(t, "30 2 * * *", "America/New_York");
  assert.deepEqual([times.length, days(times), otherThan("02:30", times)], [365, 365, ["2030-03-10 03:00"]]);
});

test("the time that autumn repeats runs once", async (t) => {
  const times = await yearOf(t, "30 1 * * *", "America/New_York");
  assert.deepEqual([times.length, days(times), otherThan("01:30", times)], [365, 365, []]);
});

test("a waker that comes late in the repeated hour does not run it again", async (t) => {
  const advance = virtualClock(t, Date.parse("2030-11-03T05:00:00Z"));
  const graph = graphOf(() => {});
  await graph.schedule({ cron: "30 1 * * *", timezone: "America/New_York" }, on);
  let runs = 0;
  advance(70 * MINUTE);
  for (let step = 0; step < 30; step++, advance(5 * MINUTE)) runs += (await graph.wake()).length;
  assert.equal(runs, 1);
});

test("missed times make one run, and a run never overlaps the last", async (t) => {
  const advance = virtualClock(t);
  const graph = graphOf((ctx, { said }) => ctx.sleep(5 * HOUR).then(() => `${said} ${ctx.context.who}`));
  await graph.schedule({ cron: "@hourly", input: { said: "report" } }, { ...on, context: { who: "ann" } });
  const statuses = async () => (await graph.wake()).map(({ status }) => status);
  advance(10 * DAY);
  assert.deepEqual([await statuses(), await statuses()], [["interrupted"], []]);
  advance(4 * HOUR);
  assert.deepEqual(await statuses(), []);
  advance(HOUR);
  assert.deepEqual(await statuses(), ["done", "interrupted"]);
  assert.deepEqual((await graph.getState(on)).state.log, ["report ann"]);
});

test("schedules are listed, replaced by id and removed, and one for a time runs once", async (t) => {
  const [advance, store] = [virtualClock(t), memoryStore()];
  const graph = graphOf((_, { said }) => said, { store });
  const daily = (said) => graph.schedule({ id: "daily", cron: "0 9 * * *", input: { said } }, on);
  await daily("old");
  const once = await graph.schedule({ at: new Date(NEW_YEAR + HOUR), input: { said: "once" } }, on);
  assert.deepEqual(await graph.schedules(on), [
    { id: once.id, next: NEW_YEAR + HOUR, input: { said: "once" } },
    { id: "daily", cron: "0 9 * * *", timezone: "UTC", next: NEW_YEAR + 9 * HOUR, input: { said: "old" } },
  ]);
  await failure(graph.exportThread(on), "thread_busy", /schedules/);
  advance(10 * HOUR);
  // Saving it again, as an app may at each start, does not skip the run that is due.
  await daily("new");
  assert.deepEqual(await graph.pruneThreads({ idleMs: 0 }), []);
  assert.deepEqual((await graph.wake()).at(-1).state.log, ["once", "new"]);
  assert.deepEqual([await graph.unschedule(once.id, on), await graph.unschedule("daily", on)], [false, true]);
  assert.deepEqual(
    [await graph.schedules(on), await keysOf(store, "due/"), await keysOf(store, "mail/")],
    [[], [], []],
  );
});

test("a bad line, zone, time or input is refused when it is saved", async (t) => {
  virtualClock(t);
  const store = memoryStore();
  const graph = graphOf(() => {}, { store });
  for (const [schedule, message] of [
    [{ cron: "0 9 * *" }, /cannot be read/],
    [{ cron: "61 * * * *" }, /cannot be read/],
    [{ cron: "* * * * * *" }, /cannot be read/],
    [{ cron: "2030-05-01T09:00:00" }, /cannot be read/],
    [{ cron: "0 0 30 2 *" }, /no next time/],
    [{ cron: "0 9 * * *", timezone: "Europe/Pariss" }, /no time zone "Europe\/Pariss"/],
    [{ cron: "0 9 * * *", at: NEW_YEAR }, /either/],
    [{}, /either/],
    [{ at: "2030-05-01T09:00:00" }, /not a time/],
    [{ at: NEW_YEAR / 1000 }, /not a time/],
    [{ at: NEW_YEAR, timezone: "UTC" }, /goes with `cron`/],
  ]) {
    await failure(graph.schedule(schedule, on), "invalid_input", message);
  }
  await failure(graph.schedule({ cron: "@daily", tz: "UTC" }, on), "invalid_config", /tz/);
  await failure(graph.schedule({ cron: "@daily", input: { wrong: 1 } }, on), "invalid_update", /wrong/);
  assert.deepEqual(await keysOf(store), []);
  for (let n = 0; n < 100; n++) await graph.schedule({ at: NEW_YEAR + DAY }, on);
  await failure(graph.schedule({ cron: "@daily" }, on), "limit_exceeded", /100 schedules/);
});

test("a run that fails does not end its schedule", async (t) => {
  const advance = virtualClock(t);
  const graph = graphOf(() => assert.ok(Date.now() > NEW_YEAR + DAY));
  await graph.schedule({ cron: "@daily" }, on);
  for (const status of ["failed", "done"]) {
    advance(DAY);
    assert.equal((await graph.wake())[0].status, status);
  }
});

test("an agent schedules its own follow-up, and cannot touch the app's", async (t) => {
  const advance = virtualClock(t);
  const replies = [
    calling(["schedule_follow_up", { message: "Ask again.", inMinutes: 90, cron: "", at: "" }]),
    calling("list_follow_ups", ["cancel_follow_up", { id: "own" }], ["schedule_follow_up", { message: "", cron: "x" }]),
    "I will.",
    "Any news?",
  ];
  const system = ({ context }) => `For ${context.who}.`;
  const { agent, requests } = await agentFor(t, replies, { followUps: true, system });
  await agent.schedule({ id: "own", cron: "@yearly", input: "Report." }, on);
  const { state } = await agent.invoke("Remind me.", { ...on, context: { who: "Ann" } });
  const [saved, listed, cancelled, bad] = resultsOf(state);
  assert.match(saved, /^Scheduled as follow-up-\w+, next in 90 minutes/);
  assert.deepEqual([JSON.parse(listed).length, cancelled], [1, 'There is no follow-up "own".']);
  assert.match(bad, /cannot be read/);
  advance(90 * MINUTE);
  assert.equal((await agent.wake())[0].text, "Any news?");
  assert.match(requests.at(-1).system, /^For Ann\./);
  assert.match(requests.at(-1).messages.at(-1).content, /^\[A follow-up that you scheduled.*\] Ask again\.$/);
  assert.equal((await agent.schedules(on)).length, 1);
});
