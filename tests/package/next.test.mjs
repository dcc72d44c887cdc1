// The docs' route for Next.js, built from the tarball. Its bundler must find the wasm.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { test } from "node:test";
import { DefaultChatTransport } from "ai";
import { QUIET } from "../../scripts/shell.mjs";
import { Chat } from "../chat/clients.mjs";
import { blocksIn } from "../docs/pages.mjs";
import { until } from "../support/common.mjs";
import { fakeServer } from "../support/fake-server.mjs";
import { scriptedModel } from "../support/model.mjs";
import { bin, project, runIn } from "../support/project.mjs";

const { text } = blocksIn("ts").find(({ page }) => page === "docs/chat.md");
const [, path] = text.match(/^\/\/ (\S+)/);

test("the route is built by Turbopack, and chats", async (t) => {
  const script = (messages) => (messages.at(-1).role === "user" ? [["orders__write", {}]] : "Written.");
  const [server, model] = [await fakeServer(t), await scriptedModel(t, script)];
  const files = {
    [path.replace(/ts$/, "js")]: text.replace("https://orders.example.com/mcp", server.url),
    // The packages are links into the checkout, which Turbopack follows only below its root.
    "next.config.mjs": 'export default { turbopack: { root: "/" } };',
  };
  const cwd = await project(files, ["next", "react", "react-dom"]);
  await runIn(cwd, bin("next"), "build");

  const env = { ...process.env, ...QUIET, OLLAMA_HOST: model.config.baseUrl };
  const child = spawn(bin("next"), ["start", "--hostname=127.0.0.1", "--port=0"], { cwd, env });
  const exited = once(child, "exit");
  t.after(() => child.kill("SIGKILL") && exited);
  let printed = "";
  child.stdout.on("data", (text) => (printed += text));
  const origin = await until(
    () => /http:\S+/.exec(printed)?.[0],
    () => printed,
  );

  const chat = new Chat({ transport: new DefaultChatTransport({ api: `${origin}/api/chat` }) });
  await chat.say("Write it.");
  await chat.approve(true);
  await chat.resumeStream();
  assert.deepEqual(
    [chat.error, chat.lines[1], server.ran],
    [undefined, "orders__write({}) output-available | Written.", ["write"]],
  );
});
