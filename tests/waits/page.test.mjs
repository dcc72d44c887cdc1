import assert from "node:assert/strict";
import { test } from "node:test";
import { servePages, startBrowser } from "../support/browser.mjs";
import { DAY, NEW_YEAR, on } from "./support.mjs";

/** Runs in the page, which has nothing but IndexedDB from before its reload. */
async function useGraph([method, ...given]) {
  const { indexedDbStore, START, StateGraph } = await import("waypost");
  const graph = new StateGraph({ log: "append" })
    .addNode("wait", async (_, ctx) => ({ log: [(await ctx.waitFor("n", { timeoutMs: 86_400_000 })) ?? "timeout"] }))
    .addEdge(START, "wait")
    .compile({ store: indexedDbStore("waits") });
  return graph[method](...given);
}

test("a page waits across reloads, and downloads the cron library only for a cron line", async (t) => {
  const [page, scripts] = [await (await startBrowser(t)).newPage(), []];
  page.on("request", (request) => scripts.push(new URL(request.url()).pathname));
  await page.goto(await servePages(t));
  async function onDay(day, ...call) {
    await page.clock.setFixedTime(NEW_YEAR + day * DAY);
    await page.reload();
    return page.evaluate(useGraph, call);
  }
  await onDay(0, "invoke", {}, on);
  await onDay(0, "schedule", { at: NEW_YEAR + 2 * DAY }, on);
  await onDay(1.5, "send", "n", "sent", on);
  assert.deepEqual((await onDay(2, "wake"))[0].state.log, ["timeout", "sent"]);
  assert.ok(!scripts.includes("/dist/cron.js"));
  const { next } = await onDay(2, "schedule", { cron: "0 9 * * *", timezone: "Asia/Tokyo" }, on);
  assert.deepEqual([next, scripts.at(-1)], [NEW_YEAR + 3 * DAY, "/dist/cron.js"]);
});
