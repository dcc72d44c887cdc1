// The entry of every npm script. It starts on any Node from 18 on, with nothing installed.

import { spawn } from "node:child_process";
import { Failure, QUIET, run } from "./shell.mjs";
import { ensureNode, ensureToolchain } from "./toolchain.mjs";

const COMMANDS = {
  library: async () => (await import("./build.mjs")).buildLibrary(),
  build: async () => (await import("./build.mjs")).buildAll(),
  async start() {
    await COMMANDS.build();
    await (await import("./start.mjs")).serve();
  },
  test: async (...filters) => (await import("./test.mjs")).test(filters),
  async format() {
    await run("cargo", ["fmt"]);
    await run("biome", ["check", "--write"]);
  },
};

function handOver(node) {
  const child = spawn(node, process.argv.slice(1), { stdio: "inherit" });
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, () => child.kill(signal));
  child.on("exit", (code) => process.exit(code ?? 1));
}

try {
  const [command, ...args] = process.argv.slice(2);
  if (!Object.hasOwn(COMMANDS, command)) throw new Failure(`Give one of: ${Object.keys(COMMANDS).join(", ")}.`);
  Object.assign(process.env, QUIET);
  const node = await ensureNode();
  if (node === process.execPath) {
    await ensureToolchain();
    await COMMANDS[command](...args);
  } else {
    handOver(node);
  }
} catch (error) {
  console.error(error instanceof Failure ? `\n${error.message}` : error);
  process.exit(1);
}
