import assert from "node:assert/strict";
import { realpathSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { ACCEPT, bearer, clientFor, LEGACY, MODERN, modern, upstreamFor } from "../gateway/support.mjs";
import { DEAD, never, textOf, until } from "../support/common.mjs";
import { callbackOf, protectedServer } from "../support/fake-provider.mjs";
import { fakeServer } from "../support/fake-server.mjs";
import { strictModel } from "../support/providers/index.mjs";
import { obey } from "../support/service.mjs";
import { CLI, userOf, userWith } from "./user.mjs";

const TOKEN = "a-token-of-some-length";

async function serving(user, ...flags) {
  const running = user.start("serve", "--port", "0", ...flags);
  return { ...running, url: (await running.sees(/Serving MCP at (\S+)\n/))[1] };
}

test("it prints what to paste into each client, warns of a dead server, and stops on a signal", async (t) => {
  const user = userWith(t, {
    mcpServers: { s: { url: (await fakeServer(t)).url }, dead: { url: DEAD } },
    routing: { all: ["s"] },
  });
  const { url, child, ended } = await serving(user, "--route", "all");
  assert.match(url, /^http:\/\/127\.0\.0\.1:\d+\/mcp$/);
  assert.deepEqual(await (await clientFor(t, url, LEGACY)).names(), ["s__read", "s__write"]);
  assert.equal((await user.run("serve", "--port", new URL(url).port)).code, 2);
  child.kill("SIGINT");
  const { code, stdout, stderr } = await ended;
  const command = {
    command: process.execPath,
    args: [
      realpathSync(CLI),
      "serve",
      "--stdio",
      "--config",
      join(realpathSync(user.cwd), "waypost.json"),
      "--route",
      "all",
    ],
  };
  assert.deepEqual(stdout.match(/(?<=^ {2})\{.*/gm).map(JSON.parse), [
    { mcpServers: { waypost: { url } } },
    { servers: { waypost: { type: "http", url } } },
    { mcpServers: { waypost: command } },
  ]);
  assert.ok(stdout.includes(`claude mcp add --transport http waypost ${url}\n`));
  assert.deepEqual([code, /server "dead"/.test(stderr)], [130, true]);
});

test("beyond loopback it demands a token, which callers must then show and which is never printed", async (t) => {
  const config = { mcpServers: { s: { url: (await fakeServer(t)).url } } };
  for (const variables of [{}, { WAYPOST_TOKEN: "short" }]) {
    const { code, stderr } = await userWith(t, config, variables).run("serve", "--host", "0.0.0.0");
    assert.deepEqual([code, /WAYPOST_TOKEN/.test(stderr)], [2, true]);
  }
  const { url, child, ended } = await serving(userWith(t, config, { WAYPOST_TOKEN: TOKEN }));
  const statusWith = async (headers) => (await modern(url, "tools/list", {}, { headers })).status;
  assert.deepEqual(
    [await statusWith(), await statusWith(bearer("wrong")), await statusWith(bearer(TOKEN))],
    [401, 401, 200],
  );
  child.kill();
  const { screen } = await ended;
  assert.deepEqual([screen.includes(TOKEN), screen.includes("Bearer <token>")], [false, true]);
});

test("a login by its link comes back to this machine, and other commands then have it", async (t) => {
  const user = userOf(t, (await protectedServer(t)).url);
  const client = await clientFor(t, (await serving(user)).url, LEGACY);
  const link = async () => textOf(await client.call("s__read")).match(/http:\S+/)[0];
  const url = await link();
  assert.equal(await link(), url);
  assert.match(await (await fetch(await callbackOf({ url }))).text(), /You are logged in/);
  assert.equal(textOf(await client.call("s__read")), "read {}");
  assert.equal((await user.run("call", "s__read")).code, 0);
});

test("--search and --agent", async (t) => {
  const [server, model] = [await fakeServer(t), await strictModel(t, "anthropic", obey)];
  const user = userOf(t, server.url, {}, { model: model.config });
  const client = await clientFor(t, (await serving(user, "--search", "--agent", "agent")).url, MODERN, {
    elicit: () => ACCEPT,
  });
  assert.deepEqual(await client.names(), ["agent", "search_tools", "call_tool"]);
  assert.equal(textOf(await client.call("agent", { task: "write" })), 'Got write {"n":0}');
  assert.equal((await user.run("serve", "--agent", "nobody")).code, 2);
});

test("over stdio only messages are printed, a bad line costs itself, and closing the input cancels calls", async (t) => {
  const upstream = await upstreamFor(t, MODERN, { tools: { hang: { run: never } } });
  const user = userWith(t);
  // A client's own config, which names this very command.
  const own = {
    command: "nothing",
    args: ["waypost", "serve", "--stdio", "--config", join(realpathSync(user.cwd), "waypost.json")],
  };
  user.save("waypost.json", JSON.stringify({ mcpServers: { s: upstream.config, waypost: own } }));
  const { child, ended, sees } = user.start("serve", "--stdio");
  const line = (message) => `${JSON.stringify({ jsonrpc: "2.0", ...message })}\r\n`;
  child.stdin.write(
    `{\n\n${line({ id: 1, method: "ping", params: { pad: "x".repeat(9 << 20) } })}${line({ id: 2, method: "ping" })}`,
  );
  child.stdin.write(line({ id: 3, method: "tools/call", params: { name: "s__hang" } }));
  await Promise.all([sees(/"id":2/), until(() => upstream.ran.length > 0)]);
  child.stdin.end();
  const { code, stdout, stderr } = await ended;
  assert.deepEqual(
    stdout
      .trimEnd()
      .split("\n")
      .map(JSON.parse)
      .map(({ id, error }) => [id, error?.code]),
    [
      [null, -32700],
      [1, -32600],
      [2, undefined],
    ],
  );
  assert.deepEqual([code, /Claude Desktop/.test(stderr), /warning/.test(stderr)], [0, true, false]);
  await until(() => upstream.cancelled.length > 0);
});
