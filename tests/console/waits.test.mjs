import assert from "node:assert/strict";
import { test } from "node:test";
import { fakeServer } from "../support/fake-server.mjs";
import { button, consoleFor, field, gone, inspect, region, sees, view } from "./console.mjs";

const chase = {
  state: { payment: "replace" },
  nodes: {
    wait: { waitFor: "paid", timeoutMs: 86_400_000, output: "payment" },
    pause: { sleep: 4000 },
    thank: { tool: "s__write", arguments: { payment: "{{payment}}" } },
  },
  edges: [
    ["START", "wait"],
    ["wait", "pause"],
    ["pause", "thank"],
  ],
};

test("waits in the console", async (t) => {
  const server = await fakeServer(t);
  const config = { mcpServers: { s: { url: server.url } }, graphs: { chase } };
  const { worker, open } = await consoleFor(t, config);

  for (const place of ["This page", "Worker"]) {
    await t.test(`${place} shows what a thread waits for and until when, and goes on by itself`, async (t) => {
      const [page, asked] = [await open(t, config, place), []];
      page.on("request", (request) => asked.push(request.url()));
      await view(page, "Chat");
      await button(page, "Run").click();
      await sees(page, /^wait waits for "paid" until \w+ \d+, \d{4}/);
      await sees(page.getByRole("list", { name: "Threads" }), "Waiting for an event");
      await page.getByText("Send it from here").click();
      await field(page, "Payload").fill("7");
      await inspect(page, "waiting");
      await button(page, "Send the event").click();
      await sees(page, /^pause sleeps until/);
      await sees(page.locator(".thread-head"), "Done");
      assert.deepEqual(server.seen.findLast(({ tool }) => tool).params.arguments, { payment: 7 });
      assert.deepEqual([server.ran.splice(0), asked.filter((url) => url.includes("cron"))], [["write"], []]);
    });
  }

  await t.test("a schedule is shown, and can be removed", async (t) => {
    await worker.json("threads/yearly/schedules", { graph: "chase", cron: "@yearly", timezone: "Europe/Paris" });
    const page = await open(t, config, "Worker");
    await page.goto(`${worker.origin}/#/chat/yearly`);
    await sees(region(page, "Thread"), "It repeats by @yearly, in Europe/Paris.");
    await inspect(page, "scheduled");
    await button(page, "Remove the schedule").click();
    await gone(page.getByText("Scheduled for"));
    assert.deepEqual(await worker.json("threads/yearly/schedules"), []);
  });
});
