import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { test } from "node:test";
import { project } from "../support/project.mjs";
import { PAGES, tokensOf } from "./pages.mjs";

/** As GitHub makes them. */
const anchorsOf = (page) =>
  tokensOf(page, "heading").map(({ text }) =>
    text
      .toLowerCase()
      .replace(/[^\p{L}\p{N} _-]/gu, "")
      .replaceAll(" ", "-"),
  );

function leadsSomewhere(root, page, href) {
  const [path, anchor] = href.split("#").map(decodeURIComponent);
  const target = path ? join(dirname(page), path) : page;
  return existsSync(join(root, target)) && (!anchor || !target.endsWith(".md") || anchorsOf(target).includes(anchor));
}

test("every relative link leads to a file, and to a heading in it, in the installed package too", async () => {
  const root = join(await project(), "node_modules/waypost");
  const links = PAGES.flatMap((page) => tokensOf(page, "link", "image").map(({ href }) => [page, href]));
  const relative = links.filter(([, href]) => !URL.canParse(href));
  assert.ok(relative.length > 0);
  assert.deepEqual(
    relative.filter((link) => !leadsSomewhere(root, ...link)),
    [],
  );
});
