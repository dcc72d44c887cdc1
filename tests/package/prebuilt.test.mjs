import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdirSync, readdirSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { test } from "node:test";
import { serve } from "waypost/node";
import { downloadWasmBindgen } from "../../scripts/prebuilt.mjs";
import { scratch } from "../support/common.mjs";

/** An archive as the makers lay it out, whose program has the version 1.2.3. */
function archiveFor(request) {
  const [root, name] = [scratch(), basename(request.url, ".tar.gz")];
  if (name.includes("0.0.0")) return new Response(null, { status: 404 });
  mkdirSync(join(root, name));
  writeFileSync(join(root, name, "wasm-bindgen"), "#!/bin/sh\necho wasm-bindgen 1.2.3\n", { mode: 0o755 });
  writeFileSync(join(root, name, "README.md"), "");
  return new Response(execFileSync("tar", ["-czf", "-", name], { cwd: root }));
}

test("a prebuilt wasm-bindgen is taken only if it is there, runs and has the right version", async (t) => {
  const { url, close } = await serve({ fetch: archiveFor });
  t.after(close);
  const folder = scratch();
  await downloadWasmBindgen("1.2.3", folder, url);
  assert.deepEqual(readdirSync(folder), ["wasm-bindgen"]);
  await assert.rejects(downloadWasmBindgen("1.2.4", scratch(), url), /does not run here/);
  await assert.rejects(downloadWasmBindgen("0.0.0", scratch(), url), /HTTP 404/);
});
