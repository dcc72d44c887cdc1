// Servers that others wrote.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { hubFor, scratch, textOf, until } from "../support/common.mjs";
import { file, ON_LOOPBACK, officialServer, startEverything, startProgram } from "../support/programs.mjs";

const overStdio = (name, ...args) => ({ command: process.execPath, args: [officialServer(name), ...args] });

for (const transport of ["streamableHttp", "sse", "stdio"]) {
  test(`server-everything over ${transport}`, async (t) => {
    const server = transport === "stdio" ? overStdio("everything") : { url: await startEverything(t, transport) };
    const handlers = {
      onElicit: () => ({ action: "accept", content: { name: "Zed" } }),
      onSample: () => ({ role: "assistant", content: { type: "text", text: "sampled words" }, model: "m" }),
      roots: [{ uri: "file:///some/root" }],
    };
    const hub = await hubFor(t, { ...server, listen: true, logLevel: "debug" }, handlers);
    assert.equal(hub.status().s.transport, transport.replace("streamableHttp", "http"));

    const kinds = async (tool) => (await hub.call(tool)).content.map(({ type }) => type);
    assert.ok((await kinds("s__get-tiny-image")).includes("image"));
    assert.ok((await kinds("s__get-resource-links")).includes("resource_link"));
    assert.ok((await kinds("s__get-resource-reference")).includes("resource"));
    const weather = await hub.call("s__get-structured-content", { location: "Chicago" });
    assert.equal(typeof weather.structuredContent.temperature, "number");

    const steps = [];
    await hub.call(
      "s__trigger-long-running-operation",
      { duration: 0.1, steps: 2 },
      { onProgress: ({ progress }) => steps.push(progress) },
    );
    assert.deepEqual(steps, [1, 2]);
    assert.match(textOf(await hub.call("s__trigger-elicitation-request")), /Zed/);
    assert.match(textOf(await hub.call("s__trigger-sampling-request", { prompt: "Hi" })), /sampled words/);
    assert.match(textOf(await hub.call("s__get-roots-list")), /some\/root/);

    const [{ uri }] = await hub.resources();
    assert.equal((await hub.readResource("s", uri)).contents[0].uri, uri);
    assert.match((await hub.resourceTemplates())[0].uriTemplate, /{resourceId}/);
    assert.ok((await hub.prompts()).some(({ name }) => name === "args-prompt"));
    assert.match((await hub.getPrompt("s", "args-prompt", { city: "Oslo" })).messages[0].content.text, /Oslo/);
    const [ref, argument] = [
      { type: "ref/prompt", name: "completable-prompt" },
      { name: "department", value: "E" },
    ];
    assert.deepEqual((await hub.complete("s", { ref, argument })).values, ["Engineering"]);

    await hub.subscribe("s", uri);
    await hub.call("s__toggle-subscriber-updates");
    await until(() => ["resource_updated", "log"].every((type) => hub.events.some((event) => event.type === type)));
    if (transport === "stdio")
      assert.match(textOf(await hub.call("s__simulate-research-query", { topic: "owls" })), /owls/);
  });
}

test("server-filesystem and server-memory over stdio", async (t) => {
  const path = join(scratch(), "note.txt");
  await (await hubFor(t, overStdio("filesystem", join(path, "..")))).call("s__write_file", { path, content: "é🦀" });
  assert.equal(readFileSync(path, "utf8"), "é🦀");

  const memory = await hubFor(t, {
    ...overStdio("memory"),
    env: { MEMORY_FILE_PATH: join(scratch(), "memory.jsonl") },
  });
  const entities = [{ name: "Owl", entityType: "bird", observations: ["hoots"] }];
  await memory.call("s__create_entities", { entities });
  assert.deepEqual((await memory.call("s__read_graph")).structuredContent.entities, entities);
});

test("a server on Python's mcp, over HTTP and stdio, in both eras", async (t) => {
  const [command, script] = [process.env.WAYPOST_PYTHON, file("tests/mcp/python_server.py")];
  for (const server of [
    { url: `${await startProgram(t, command, [script, "http"])}/mcp` },
    { command, args: [script] },
  ]) {
    for (const protocolVersion of ["2026-07-28", "2025-11-25"]) {
      const hub = await hubFor(t, { ...server, protocolVersion, required: true, timeouts: { connectMs: 60_000 } });
      const progress = [];
      const { structuredContent } = await hub.call(
        "s__add",
        { a: 2n ** 53n, b: 1 },
        { onProgress: ({ total }) => progress.push(total) },
      );
      assert.deepEqual([structuredContent, progress], [{ result: 2n ** 53n + 1n }, [2]]);
      assert.equal((await hub.readResource("s", "greeting://Ann")).contents[0].text, "Hello, Ann");
    }
  }
});

test("the bridge in docs/protocol.md puts a stdio server behind a URL", async (t) => {
  const [, recipe] = readFileSync(file("docs/protocol.md"), "utf8").match(/^npx mcp-proxy (.*) -- /m);
  const bridge = [...ON_LOOPBACK, file("node_modules/.bin/mcp-proxy"), ...recipe.split(" "), "--"];
  const origin = await startProgram(t, process.execPath, [...bridge, process.execPath, officialServer("everything")]);
  const hub = await hubFor(t, { url: `${origin}/mcp`, headers: { "X-API-Key": recipe.split(" ").at(-1) } });
  assert.equal(textOf(await hub.call("s__echo", { message: "hi" })), "Echo: hi");
});
