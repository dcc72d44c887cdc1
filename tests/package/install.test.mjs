// npm itself, offline: it finds all that it needs in the cache that `npm ci` filled.

import assert from "node:assert/strict";
import { cpSync, existsSync, globSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import { DEAD, scratch } from "../support/common.mjs";
import { file } from "../support/programs.mjs";
import { runIn, tarball } from "../support/project.mjs";
import { mainJob, PRINTS } from "./support/app.mjs";

// With both wasm builds at hand nothing is compiled. If that changes, it should fail and not take minutes.
Object.assign(process.env, { npm_config_offline: "true", RUSTC_WRAPPER: "false" });

const read = (path) => JSON.parse(readFileSync(file(path)));

/** The checkout's lock. Given any address, npm takes a package from its cache by the hash, and wants no metadata. */
function lockOf(isWanted) {
  const packages = Object.entries(read("package-lock.json").packages)
    .filter(([path, entry]) => path && isWanted(entry))
    .map(([path, entry]) => [path, { ...entry, resolved: `${DEAD}/${path}.tgz` }]);
  return JSON.stringify({ lockfileVersion: 3, packages: { "": {}, ...Object.fromEntries(packages) } });
}

async function installAndRun(t, spec) {
  const [root, { files, check }] = [scratch(), await mainJob(t)];
  const all = { ...files, "main.mjs": PRINTS, "package.json": "{}", "package-lock.json": lockOf(({ dev }) => !dev) };
  for (const [path, text] of Object.entries(all)) writeFileSync(join(root, path), text);
  await runIn(root, "npm", "install", "--no-audit", spec);
  check(await runIn(root, process.execPath, "main.mjs"));
  return root;
}

/** The checkout with its compiled wasm and no `dist`, less the large packages that only tests use. */
function copyOfCheckout() {
  const root = scratch();
  const sources = globSync(["*.{json,toml,lock,md}", "LICENSE-*", ".cargo"], { cwd: file("") });
  for (const path of [...sources, "examples", "js", "scan", "scripts", "src", "www"]) {
    cpSync(file(path), join(root, path), { recursive: true });
  }
  const manifest = read("package.json");
  const forTests =
    /^(@(ag-ui|ai-sdk|anthropic-ai|arethetypeswrong|biomejs|copilotkit|google|modelcontextprotocol|readme)\/.*|@langchain\/openai|binaryen|bun|deno|mcp-proxy|miniflare|next|openai|playwright-core|vite|webpack|wrangler)$/;
  const kept = Object.entries(manifest.devDependencies).filter(([name]) => !forTests.test(name));
  writeFileSync(join(root, "package.json"), JSON.stringify({ ...manifest, devDependencies: Object.fromEntries(kept) }));
  // It takes the place of package-lock.json, a change to which would have the Worker compiled again.
  writeFileSync(
    join(root, "npm-shrinkwrap.json"),
    lockOf(() => true),
  );
  return root;
}

test("npm installs the tarball, and none of the optional peers", async (t) => {
  const root = await installAndRun(t, await tarball());
  const peers = Object.keys(read("package.json").peerDependencies);
  assert.deepEqual(
    peers.filter((name) => existsSync(join(root, "node_modules", name))),
    [],
  );
});

test("npm installs from git, and builds the package on the way", async (t) => {
  const repository = copyOfCheckout();
  const git = (...args) =>
    runIn(repository, "git", "-c", "user.name=test", "-c", "user.email=", "-c", "commit.gpgsign=false", ...args);
  await git("init");
  await git("add", "--force", ".");
  await git("commit", "--quiet", "--no-verify", "--message", "All");
  const root = await installAndRun(t, `git+${pathToFileURL(repository)}`);
  for (const path of [".bin/waypost", "waypost/dist/types/index.d.ts", "waypost/dist/worker/index_bg.wasm"]) {
    assert.ok(existsSync(join(root, "node_modules", path)), path);
  }
});

test("npm ci in a checkout builds nothing", async () => {
  const root = scratch();
  cpSync(file("scripts"), join(root, "scripts"), { recursive: true });
  writeFileSync(join(root, "package.json"), JSON.stringify({ scripts: read("package.json").scripts }));
  writeFileSync(join(root, "package-lock.json"), '{ "lockfileVersion": 3, "packages": { "": {} } }');
  // With no sources there, a build would fail.
  assert.match(await runIn(join(root, "scripts"), "npm", "ci", "--no-audit", "--loglevel=notice"), /run\.mjs prepare/);
});
