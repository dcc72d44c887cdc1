import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { aiSdkTools } from "waypost/ai-sdk";
import { langchainTools } from "waypost/langchain";
import { hubFor } from "../support/common.mjs";
import { fakeServer } from "../support/fake-server.mjs";
import { file } from "../support/programs.mjs";

for (const [heading, write] of Object.entries({
  "Vercel AI SDK": async (hub) => (await aiSdkTools(hub)).s__write.execute({}, { messages: [] }),
  "LangGraph.js": async (hub) => (await langchainTools(hub))[1].invoke({}),
})) {
  test(`${heading}: the docs say that destructive tools run unasked, and their way to ask works`, async (t) => {
    // The guide warns once, above the sections of both frameworks.
    const [section] = readFileSync(file("docs/guides/frameworks.md"), "utf8").split("\n## ");
    assert.match(section, /destructive tools unasked/);
    const asking = JSON.parse(`{${/`("approval": "\w+")`/.exec(section)[1]}}`);
    const server = await fakeServer(t);
    await write(await hubFor(t, { url: server.url, ...asking }));
    assert.deepEqual(server.ran, []);
    await write(await hubFor(t, server.url));
    assert.deepEqual(server.ran, ["write"]);
  });
}
