import assert from "node:assert/strict";
import { cpSync, globSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { unstable_getMiniflareWorkerOptions } from "wrangler";
import { startWorkerd } from "../../scripts/worker.mjs";
import { scratch } from "../support/common.mjs";
import { file } from "../support/programs.mjs";
import { bin, project, runIn } from "../support/project.mjs";
import { clientOf, TOKEN } from "../support/worker.mjs";

const dryRun = (cwd, outdir) => runIn(cwd, bin("wrangler"), "deploy", "--dry-run", "--outdir", outdir);

test("the repository deploys", async () => {
  assert.match(await dryRun(file(""), scratch()), /env\.THREADS \(WaypostThread\)/);
});

test("the example project deploys from the tarball, and what would be uploaded runs", async (t) => {
  const [root, built] = [await project(), scratch()];
  cpSync(file("examples/worker"), root, { recursive: true });
  await dryRun(root, built);
  const { workerOptions } = unstable_getMiniflareWorkerOptions(join(root, "wrangler.toml"));
  const modules = [
    { type: "ESModule", path: join(built, "index.js") },
    { type: "CompiledWasm", path: globSync(join(built, "*.wasm"))[0] },
  ];
  const bindings = { ...workerOptions.bindings, WAYPOST_TOKEN: TOKEN };
  const { origin, close } = await startWorkerd(
    { ...workerOptions, bindings, modules, modulesRoot: built },
    { log() {} },
  );
  t.after(close);
  assert.deepEqual(await clientOf(origin, TOKEN).json("threads"), { threads: [] });
  const statusOf = async (path) => (await fetch(`${origin}/${path}`)).status;
  assert.deepEqual(
    await Promise.all(["", "waypost.wasm", "node.js", "worker/index.js"].map(statusOf)),
    [200, 200, 404, 404],
  );
});
