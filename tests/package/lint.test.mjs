import assert from "node:assert/strict";
import { globSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { file } from "../support/programs.mjs";
import { bin, project, runIn, tarball } from "../support/project.mjs";

const passes = (cwd, program, ...args) =>
  runIn(cwd, bin(program), ...args).catch(({ stdout, message }) => assert.fail(stdout || message));

test("publint finds nothing", async () => {
  assert.match(await passes(file(""), "publint", "--strict", await tarball()), /All good/);
});

test("are-the-types-wrong finds nothing", async () => {
  const assets = ["--exclude-entrypoints", "waypost.wasm", "hub.wasm", "code.wasm", "callback.html"];
  await passes(file(""), "attw", await tarball(), "--profile", "esm-only", "--no-definitely-typed", ...assets);
});

test("the tarball has each wasm once, and no declarations of its insides", async () => {
  const cwd = join(await project(), "node_modules/waypost");
  assert.deepEqual(globSync("**/*.wasm", { cwd }).sort(), [
    "dist/code.wasm",
    "dist/hub.wasm",
    "dist/waypost.wasm",
    "dist/worker/index_bg.wasm",
  ]);
  const inlined = globSync("**/*.js", { cwd }).filter((path) => readFileSync(join(cwd, path)).includes("AGFzbQEAAAA"));
  assert.deepEqual(inlined, []);
  assert.deepEqual(globSync("dist/types/{cli,entries,generated}/**/*.ts", { cwd }), []);
});

test("the declarations are whole, and need neither Node's types nor an optional peer", async () => {
  const entries = [
    "waypost",
    "waypost/hub",
    "waypost/remote",
    "waypost/chat",
    "waypost/gateway",
    "waypost/code",
    "waypost/testing",
    "waypost/worker",
    "waypost/node",
  ];
  const source = entries.map((entry, index) => `export * as entry${index} from "${entry}";`).join("\n");
  const root = await project({ "imports.mts": source, "requires.cts": source });
  await passes(root, "tsc", "--noEmit", "--strict", "--module", "nodenext", "imports.mts", "requires.cts");
});
