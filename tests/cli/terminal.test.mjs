// What reaches the terminal, and what is left when the command is cut short.

import assert from "node:assert/strict";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { until } from "../support/common.mjs";
import { fakeServer, frame, text } from "../support/fake-server.mjs";
import { scriptedModel } from "../support/model.mjs";
import { file, isRunning } from "../support/programs.mjs";
import { CLI, CTRL_C, userWith } from "./user.mjs";

const ODD = "MARK\x1b]0;title\x07\x1b[2J\x9b2J\x08\r\x7f\u202e\u2066\x1b[31mEND";
const OBEYED = /[^\P{Cc}\n\t]|\p{Bidi_Control}/u;

test("no control character from a server or a model is printed, and --json keeps them exact", async (t) => {
  const inputSchema = { type: "object", properties: { [ODD]: { enum: [ODD], type: "array" } } };
  const tools = [
    { name: "say", description: ODD, inputSchema, annotations: { readOnlyHint: true } },
    { name: "ask" },
    { name: ODD },
  ];
  function on(x) {
    const serverInfo = { name: ODD, version: ODD };
    if (x.method === "initialize")
      return x.result({ protocolVersion: "2025-11-25", capabilities: { tools: {} }, serverInfo });
    if (x.method === "tools/list") return x.result({ tools });
    if (x.tool === "ask") return x.error(-32603, ODD, { data: ODD });
    if (!x.tool) return x.http(x.id === undefined ? 202 : 400);
    const params = { progressToken: x.params._meta.progressToken, progress: 1, message: ODD };
    return x.stream().end(frame({ method: "notifications/progress", params }) + frame({ id: x.id, result: text(ODD) }));
  }
  const model = await scriptedModel(t, (messages) => {
    if (messages[0].content === "Ask.") return [["s__ask", { [ODD]: ODD }]];
    return messages.length === 1 ? [["s__say", { a: ODD }]] : ODD.replace("[2J", " [2J");
  });
  const dying = { command: process.execPath, args: ["-e", `console.error(${JSON.stringify(ODD)}); process.exit(1)`] };
  const s = { url: (await fakeServer(t, { on })).url };
  const user = userWith(t, { mcpServers: { s }, model: model.config });
  user.save("dying.json", JSON.stringify({ dying }));
  const commands = [
    ["doctor"],
    ["doctor", "dying.json"],
    ["tools"],
    ["call", "s__say"],
    ["call", "s__ask"],
    ["run", "Say."],
    ["run", "Ask."],
  ];
  for (const args of commands) {
    for (const { stdout, stderr } of await Promise.all([user.run(...args), user.run(...args, "--json")])) {
      assert.match(stdout + stderr, /MARK/, args.join(" "));
      assert.doesNotMatch(stdout + stderr, OBEYED, args.join(" "));
    }
  }
  assert.equal((await user.json("call", "s__say")).content[0].text, ODD);
  const { stdout } = await user.inTerminal("run", "Say.").ended;
  // biome-ignore lint/suspicious/noControlCharactersInRegex: Waypost's own colours, and the clearing of its status line.
  assert.doesNotMatch(stdout.replace(/\x1b\[(\d+m|1G|2K)|\r\n/g, ""), OBEYED);
});

/** A server that ignores requests to end, and has a child that does too. `prelude` is shell code to run first. */
function stubbornUser(t, more, prelude = "") {
  const script = `echo $$ > pid.new; mv pid.new pid; ${prelude} exec "$0" "$1"`;
  const s = {
    command: "sh",
    args: ["-c", script, process.execPath, file("tests/mcp/stdio-server.mjs")],
    approval: "always",
  };
  const user = userWith(t, { mcpServers: { s }, ...more });
  const pidFile = join(user.cwd, "pid");
  return { user, pid: () => until(() => existsSync(pidFile) && Number(readFileSync(pidFile, "utf8"))) };
}

test("Ctrl-C at a question, or a signal while connecting, leaves no server behind", async (t) => {
  const asking = stubbornUser(t);
  const terminal = asking.user.inTerminal("call", "s__about");
  await terminal.answers(/Call it\?/, CTRL_C);
  const { code, screen } = await terminal.ended;
  assert.deepEqual([code, /error/.test(screen), isRunning(await asking.pid())], [130, false, false]);

  const slow = stubbornUser(t, {}, "sleep 600;");
  const { child, ended } = slow.user.start("doctor");
  const pid = await slow.pid();
  child.kill("SIGTERM");
  assert.deepEqual([(await ended).code, (await ended).screen], [143, ""]);
  await until(() => !isRunning(pid));
});

test("a closed pipe ends a run quietly, and its thread is free at once", async (t) => {
  const model = await scriptedModel(t, async (_, response) => {
    if (model.requests.length > 1) return "Again.";
    response.writeHead(200, { "content-type": "text/event-stream" });
    await until(
      () => !response.write('data: {"choices":[{"index":0,"delta":{"content":"more "}}]}\n\n') && response.closed,
    );
  });
  const { user, pid } = stubbornUser(t, { model: model.config });
  const command = user.start("run", "--thread", "t", "Talk.");
  await command.sees(/more/);
  command.child.stdout.destroy();
  const { code, stderr } = await command.ended;
  assert.deepEqual([code, /error|EPIPE/i.test(stderr), isRunning(await pid())], [141, false, false]);
  assert.equal((await user.run("run", "--thread", "t")).stdout, "Again.\n");
});

test("a long result reaches a pipe whole, and output that cannot be written is an error", async (t) => {
  const long = "0123456789".repeat(500_000);
  const [{ url }, user] = [await fakeServer(t, { on: (x) => x.tool && x.result(text(long)) }), userWith(t)];
  assert.equal((await user.run("call", url, "read")).stdout.length, long.length + 1);
  user.save("read-only", "");
  const { code, stderr } = await user.launch("sh", [
    "-c",
    '"$@" 1< read-only',
    "sh",
    process.execPath,
    CLI,
    "call",
    url,
    "read",
  ]).ended;
  assert.deepEqual([code, /cannot write the output/.test(stderr)], [1, true], stderr);
});
