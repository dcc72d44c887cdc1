import assert from "node:assert/strict";
import { test } from "node:test";
import { fakeServer, TOOLS } from "../support/fake-server.mjs";
import { button, consoleFor, gone, inspect, region, sees } from "./console.mjs";

for (const place of ["This page", "Worker"]) {
  test(`${place}: a changed tool is shown as a diff, and comes back when that is accepted`, async (t) => {
    const server = await fakeServer(t);
    const config = { mcpServers: { s: { url: server.url, pin: true, catalogTtlMs: 0 } } };
    const page = await (await consoleFor(t, config)).open(t, config, place);
    await sees(page, "with 2 tools");
    server.tools = [
      { ...TOOLS[0], description: "<b>Reads</b>\u200b.", annotations: { readOnlyHint: false } },
      TOOLS[1],
    ];
    await button(page, place === "Worker" ? "Refresh" : "Reconnect").click();
    const changes = region(page, "Changed tools of s");
    await sees(changes, "read has changed");
    assert.deepEqual(await changes.locator("del, ins").allTextContents(), [
      "− annotations.readOnlyHint: true",
      "+ annotations.readOnlyHint: false",
      '+ description: "<b>Reads</b>\\u{200b}."',
    ]);
    await sees(page, "with 1 tool.");
    await inspect(page, `changed-tools-${place === "Worker" ? "worker" : "page"}`);
    await button(changes, "Accept these changes").click();
    await gone(changes);
    await sees(page, "with 2 tools");
  });
}
