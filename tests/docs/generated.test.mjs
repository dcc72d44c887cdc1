import assert from "node:assert/strict";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { generatedDocs } from "../../scripts/docs/index.mjs";
import { file } from "../support/programs.mjs";
import { project } from "../support/project.mjs";
import { PAGES } from "./pages.mjs";

const read = (path) => readFileSync(file(path), "utf8");

test("the reference and llms.txt say what the types and the README say", () => {
  const stale = Object.entries(generatedDocs()).filter(([path, text]) => read(path) !== text);
  assert.deepEqual(
    stale.map(([path]) => path),
    [],
    "run `npm run generate`",
  );
});

test("the reference has all that `waypost` exports", async () => {
  const page = read("docs/reference/waypost.md");
  for (const name of Object.keys(await import("waypost"))) assert.ok(page.includes(`\n### ${name}\n`), name);
});

test("the package carries the manual, and llms.txt leads to every page of it", async () => {
  const root = join(await project(), "node_modules/waypost");
  const listed = [...readFileSync(join(root, "llms.txt"), "utf8").matchAll(/\((docs\/.+?)\)/g)].map(([, page]) => page);
  const manual = PAGES.filter((page) => /^docs\/(?!reference\/(?!README))/.test(page));
  assert.deepEqual(listed.sort(), manual);
  for (const page of listed) assert.ok(existsSync(join(root, page)), page);
});
