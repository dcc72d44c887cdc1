// The official clients through `waypost serve`, over HTTP and stdio, before the official servers.

import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { realpathSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { promisify } from "node:util";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { Client as FirstClient } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport as FirstTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { CLI, userWith } from "../cli/user.mjs";
import { scratch, textOf, until } from "../support/common.mjs";
import { file, officialServer } from "../support/programs.mjs";
import { clientFor, ERAS, LEGACY, MODERN } from "./support.mjs";

/** Gives the folder that the files' server has, and a URL or a command by which to reach the gateway. */
async function gatewayOver(t, transport) {
  const folder = realpathSync(scratch());
  const user = userWith(t, {
    mcpServers: {
      everything: { command: process.execPath, args: [officialServer("everything")] },
      files: { command: process.execPath, args: [officialServer("filesystem"), folder], approval: "writes" },
    },
  });
  if (transport === "stdio")
    return { folder, target: [process.execPath, CLI, "serve", "--stdio", "-c", join(user.cwd, "waypost.json")] };
  return { folder, target: [(await user.start("serve", "--port", "0").sees(/Serving MCP at (\S+)\n/))[1]] };
}

function check(seen, version) {
  assert.equal(seen.version, version);
  for (const name of ["everything__echo", "files__list_directory"]) assert.ok(seen.tools.includes(name));
  assert.match(seen.sum, /is 3/);
  assert.deepEqual([seen.read, seen.reports[0], seen.completed], ["Hello", 1, ["Engineering"]]);
  assert.match(seen.sampled, /A poem/);
  assert.match(seen.elicited, /Ann/);
  assert.match(seen.prompt, /Oslo/);
  assert.match(seen.resource, /Everything/);
}

for (const transport of ["http", "stdio"]) {
  for (const era of ERAS) {
    test(`the TypeScript client, in ${era} over ${transport}`, async (t) => {
      const { folder, target } = await gatewayOver(t, transport);
      const [command, ...args] = target;
      const stdio = () => new StdioClientTransport({ command, args, env: { HOME: folder }, stderr: "ignore" });
      const client = await clientFor(t, transport === "stdio" ? stdio() : command, era, {
        elicit: ({ requestedSchema }) => ({
          action: "accept",
          content: requestedSchema.properties.name ? { name: "Ann" } : {},
        }),
        sample: () => ({ role: "assistant", model: "m", content: { type: "text", text: "A poem" } }),
      });
      const [reports, path] = [[], `${folder}/note.txt`];
      const call = async (name, args) =>
        textOf(await client.call(name, args, { onprogress: ({ progress }) => reports.push(progress) }));
      const [{ uri }] = (await client.listResources()).resources;
      const ref = { type: "ref/prompt", name: "everything__completable-prompt" };
      const seen = {
        version: client.getNegotiatedProtocolVersion(),
        tools: await client.names(),
        sum: await call("everything__get-sum", { a: 1, b: 2 }),
        written: await call("files__write_file", { path, content: "Hello" }),
        read: await call("files__read_text_file", { path }),
        slow: await call("everything__trigger-long-running-operation", { duration: 0.1, steps: 2 }),
        sampled: await call("everything__trigger-sampling-request", { prompt: "Rhyme" }),
        elicited: await call("everything__trigger-elicitation-request"),
        resource: (await client.readResource({ uri })).contents[0].text,
        prompt: (await client.getPrompt({ name: "everything__args-prompt", arguments: { city: "Oslo" } })).messages[0]
          .content.text,
        completed: (await client.complete({ ref, argument: { name: "department", value: "E" } })).completion.values,
      };
      check({ ...seen, reports }, era);
      await (era === LEGACY ? client.subscribeResource({ uri }) : client.listen({ resourceSubscriptions: [uri] }));
      await call("everything__toggle-subscriber-updates");
      await until(() => client.heard.some((each) => each.name === "resources/updated" && each.uri === uri));
    });

    test(`the Python client, in ${era} over ${transport}`, async (t) => {
      const { folder, target } = await gatewayOver(t, transport);
      const args = [file("tests/gateway/python_client.py"), era === MODERN ? "auto" : "legacy", folder, ...target];
      const { stdout } = await promisify(execFile)(process.env.WAYPOST_PYTHON, args, {
        env: { PATH: process.env.PATH },
      });
      check(JSON.parse(stdout), era);
    });
  }
}

test("version 1 of the TypeScript client, and a server's task", async (t) => {
  const client = new FirstClient({ name: "test", version: "1" });
  await client.connect(new FirstTransport(new URL((await gatewayOver(t, "http")).target[0])));
  t.after(() => client.close());
  assert.ok((await client.listTools()).tools.length > 20);
  const weather = await client.callTool({
    name: "everything__get-structured-content",
    arguments: { location: "Chicago" },
  });
  assert.equal(typeof weather.structuredContent.temperature, "number");
  assert.match(
    textOf(await client.callTool({ name: "everything__simulate-research-query", arguments: { topic: "maps" } })),
    /maps/,
  );
});
