// tests/package/deploy.test.mjs deploys the project.

import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { file } from "../support/programs.mjs";
import { userWith } from "./user.mjs";

const contents = (folder, names) => names.map((name) => readFileSync(join(folder, name), "utf8"));

test("init writes the example project, and says that the package comes from its tarball", async (t) => {
  const user = userWith(t);
  assert.match((await user.run("init")).stdout, /cd my-agent\n {2}npm install \S+\.tgz .*not on npm yet/);
  const made = join(user.cwd, "my-agent");
  assert.deepEqual(readdirSync(made).sort(), [".gitignore", "index.js", "package.json", "wrangler.jsonc"]);
  assert.deepEqual(contents(made, readdirSync(made)), contents(file("examples/worker"), readdirSync(made)));
});

test("the project is named after its folder", async (t) => {
  const { folder } = await userWith(t).json("init", "new/Zoë's Café_2");
  for (const text of contents(folder, ["package.json", "wrangler.jsonc"])) assert.match(text, /"name": "zoe-s-cafe-2"/);
});

test("nothing is written if any file is in the way, or the tarball is missing", async (t) => {
  const user = userWith(t);
  user.save("index.js", "mine");
  for (const [args, message] of [
    [["."], /already has index\.js\n/],
    [["index.js"], /cannot use index\.js: not a directory/],
    [["--tarball", "gone.tgz"], /cannot read gone\.tgz: no such file/],
  ]) {
    const { code, stderr } = await user.run("init", ...args);
    assert.equal(code, 2);
    assert.match(stderr, message);
  }
  assert.deepEqual(contents(user.cwd, readdirSync(user.cwd)), ["mine"]);
});
