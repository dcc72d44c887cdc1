// `npm test`: the linters, the download size, the Rust tests and the tests in real runtimes.
// `npm test -- tests/graph` runs only the JavaScript tests under that path, and builds only what they need.

import { existsSync, globSync, readFileSync, realpathSync } from "node:fs";
import { dirname, join, normalize } from "node:path";
import { buildAll, buildHubEntry, buildLibrary } from "./build.mjs";
import { bundleCli } from "./bundle/cli.mjs";
import { checkGeneratedTypes } from "./generate.mjs";
import { announce, Failure, onPath, output, ROOT, run } from "./shell.mjs";
import { checkSizes } from "./size.mjs";
import { needsOf } from "./test-needs.mjs";
import { cached, fromConda, WASM } from "./toolchain.mjs";

const MAC_CHROME = "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome";

/** Root is a container or a CI machine. On anyone's own computer, installing a system package is their decision. */
const mayUseApt = () => process.getuid?.() === 0 && onPath("apt-get");

async function installFromApt(name) {
  announce(`Installing ${name}`);
  const env = { DEBIAN_FRONTEND: "noninteractive" };
  await run("apt-get", ["update", "-qq"], { env });
  await run("apt-get", ["install", "-y", "-qq", "--no-install-recommends", name], { env });
}

async function ensureChromium() {
  const find = () =>
    process.env.WAYPOST_CHROMIUM ??
    ["chromium", "chromium-browser", "google-chrome"].map(onPath).find(Boolean) ??
    [MAC_CHROME].find(existsSync);
  if (!find() && mayUseApt()) await installFromApt("chromium");
  if (!find())
    throw new Failure("The tests need Chromium or Chrome. Install one, or set WAYPOST_CHROMIUM to its path.");
  return find();
}

async function ensureFirefox() {
  const find = () => process.env.WAYPOST_FIREFOX ?? ["firefox-esr", "firefox"].map(onPath).find(Boolean);
  if (!find() && mayUseApt()) await installFromApt("firefox-esr");
  if (!find())
    await fromConda("firefox", ["firefox"], "The tests need Firefox. Install it, or set WAYPOST_FIREFOX to its path.");
  return find();
}

/** The folder with `initdb` and `postgres`. Debian keeps it off the PATH. */
async function ensurePostgres() {
  const find = () => globSync("/usr/lib/postgresql/*/bin/initdb").sort().at(-1) ?? onPath("initdb");
  if (process.env.WAYPOST_POSTGRES) return process.env.WAYPOST_POSTGRES;
  if (!find() && mayUseApt()) await installFromApt("postgresql");
  if (!find()) await fromConda("postgresql", ["postgresql"], "The tests need PostgreSQL 15 or later.");
  return dirname(realpathSync(find()));
}

async function ensurePythonServer() {
  const requirement = readFileSync(join(ROOT, "tests/mcp/requirements.txt"), "utf8").trim();
  const folder = await cached(`python-${requirement.replace("==", "-")}`, async (folder) => {
    if (!output("python3", "-c", "import ensurepip, sys; print(sys.version_info >= (3, 10) or '')")) {
      await fromConda("python-3.12", ["python=3.12"], "The tests need Python 3.10 or later, with venv.");
    }
    await run("python3", ["-m", "venv", folder]);
    await run(join(folder, "bin/python"), ["-m", "pip", "install", "--quiet", requirement]);
  });
  return join(folder, "bin/python");
}

async function ensureActionlint() {
  if (!onPath("actionlint")) await fromConda("actionlint", ["actionlint"], "The checks need actionlint. Install it.");
}

async function lint() {
  await ensureActionlint();
  announce("Linting");
  await run("actionlint", globSync(".github/workflows/*.yml", { cwd: ROOT }));
  await run("cargo", ["fmt", "--all", "--check"]);
  await run("biome", ["ci", "--error-on-warnings"]);
  for (const project of ["www", "js/cli"]) await run("tsc", ["--project", project]);
  for (const build of [
    ["--workspace", "--all-targets"],
    ...["js", "worker"].map((feature) => ["--target", WASM, "--features", feature]),
    ["--target", WASM, "--features", "js", "--no-default-features"],
  ]) {
    await run("cargo", ["clippy", "--locked", ...build, "--", "--deny", "warnings"]);
  }
  for (const feature of ["js", "worker"]) {
    const docs = ["doc", "--locked", "--no-deps", "--document-private-items", "--target", WASM, "--features", feature];
    await run("cargo", docs, { env: { RUSTDOCFLAGS: "--deny warnings" } });
  }
}

function filesUnder(paths) {
  const files = globSync("tests/**/*.test.mjs", { cwd: ROOT }).sort();
  const chosen = files.filter((file) => paths.length === 0 || paths.some((path) => file.startsWith(normalize(path))));
  if (chosen.length === 0) throw new Failure(`There are no tests under ${paths.join(" or ")}.`);
  return chosen;
}

/** Installs and builds what `files` need, and gives the variables that tell them where it is. */
async function prepare(files) {
  const needs = needsOf(files);
  const env = {};
  if (needs.chromium) env.WAYPOST_CHROMIUM = await ensureChromium();
  if (needs.firefox) env.WAYPOST_FIREFOX = await ensureFirefox();
  if (needs.python) env.WAYPOST_PYTHON = await ensurePythonServer();
  if (needs.postgres) env.WAYPOST_POSTGRES = await ensurePostgres();
  if (needs.worker) {
    await buildAll();
  } else {
    await buildLibrary();
    await bundleCli();
    if (needs.hubEntry) await buildHubEntry();
  }
  return env;
}

export async function test(paths) {
  const files = filesUnder(paths);
  const env = await prepare(files);
  if (paths.length === 0) {
    await lint();
    await checkSizes();
    await checkGeneratedTypes();
    announce("Rust tests");
    await run("cargo", ["test", "--workspace", "--locked", "--", "--nocapture"]);
  }
  announce("Tests in Node, workerd and browsers");
  // Tests often wait, so it takes four at once to keep two cores busy.
  const options = ["--test-concurrency=4", "--test-timeout=180000", "--test-reporter=spec"];
  const leakCheck = "--import=./tests/support/leaks.mjs";
  await run(process.execPath, ["--test", leakCheck, ...options, ...files], { env, stdio: "inherit" });
}

/** `npm run test:live`: real models, and so not a part of `npm test`. */
export async function testLive() {
  await buildLibrary();
  announce("Tests against real models");
  await run(process.execPath, ["--test", "--test-reporter=spec", "tests/live/scenarios.mjs"], { stdio: "inherit" });
}
