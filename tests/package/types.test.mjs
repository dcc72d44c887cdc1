import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { file } from "../support/programs.mjs";

test("the state is typed from its declaration", () => {
  const options = ["--ignoreConfig", "--noEmit", "--strict", "--module", "nodenext", "--target", "es2024"];
  const { status, stdout } = spawnSync(file("node_modules/.bin/tsc"), [...options, file("tests/package/usage.ts")]);
  assert.equal(status, 0, String(stdout));
});

test("the core, the types and the docs have the same error codes", () => {
  const codesIn = (path, pattern) => readFileSync(file(path), "utf8").match(pattern).sort();
  const codes = codesIn("src/error.rs", /(?<=^ {4}[A-Z]\w+ ")\w+/gm);
  assert.deepEqual(codesIn("js/error.ts", /(?<=^ {2}\| ")\w+/gm), codes);
  assert.deepEqual(codesIn("docs/errors.md", /(?<=^\| `)\w+/gm), codes);
});
