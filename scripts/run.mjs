// The entry of every npm script. It starts on any Node from 18 on, with nothing installed.

import { spawn } from "node:child_process";
import { existsSync, realpathSync } from "node:fs";
import { at, Failure, QUIET, ROOT, run } from "./shell.mjs";
import { ensureNode, ensurePackages, ensureToolchain } from "./toolchain.mjs";

const COMMANDS = {
  library: async () => (await import("./build.mjs")).buildLibrary(),
  build: async () => (await import("./build.mjs")).buildAll(),
  prepare: () => COMMANDS.build(),
  async start() {
    await (await import("./build.mjs")).buildForStart();
    await (await import("./start.mjs")).serve();
  },
  test: async (...filters) => (await import("./test.mjs")).test(filters),
  live: async () => (await import("./test.mjs")).testLive(),
  async generate() {
    await (await import("./generate.mjs")).generateTypes();
    await COMMANDS.build();
    (await import("./docs/index.mjs")).writeGeneratedDocs();
  },
  mutants: async () => (await import("./mutants.mjs")).testMutants(),
  async bench(...args) {
    await COMMANDS.build();
    await (await import("../bench/index.mjs")).bench(args);
  },
  async format() {
    await run("cargo", ["fmt", "--all"]);
    await run("biome", ["check", "--write"]);
  },
};

/** npm runs `prepare` after each install in a checkout too. Only another project's install needs a build from it. */
const isDependency = () => realpathSync(process.env.npm_config_local_prefix ?? ROOT) !== realpathSync(ROOT);

function handOver(node) {
  const child = spawn(node, process.argv.slice(1), { stdio: "inherit" });
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, () => child.kill(signal));
  child.on("exit", (code) => process.exit(code ?? 1));
}

try {
  const [command, ...args] = process.argv.slice(2);
  if (!Object.hasOwn(COMMANDS, command)) throw new Failure(`Give one of: ${Object.keys(COMMANDS).join(", ")}.`);
  if (command === "prepare" && !isDependency()) process.exit(0);
  Object.assign(process.env, QUIET);
  const node = await ensureNode();
  if (node === process.execPath) {
    // npm installs a git dependency's own packages before it prepares it.
    if (command !== "prepare" || !existsSync(at("node_modules"))) await ensurePackages();
    await ensureToolchain();
    await COMMANDS[command](...args);
  } else {
    handOver(node);
  }
} catch (error) {
  console.error(error instanceof Failure ? `\n${error.message}` : error);
  process.exit(1);
}
