// Finds or fetches what a build needs. What is fetched goes to the user's cache folder, for all checkouts to share.

import { createHash } from "node:crypto";
import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { downloadWasmBindgen } from "./prebuilt.mjs";
import { announce, at, Failure, onPath, output, putOnPath, ROOT, run, runQuietly } from "./shell.mjs";

const CACHE = join(process.env.XDG_CACHE_HOME || join(homedir(), ".cache"), "waypost");
const OLDEST_NODE = "22.19";
const OLDEST_RUST = "1.93";
const FETCHED_RUST = "1.96.0";
export const WASM = "wasm32-unknown-unknown";

const isAtLeast = (printed, oldest) =>
  (printed?.match(/\d+\.\d+/)?.[0] ?? "0").localeCompare(oldest, "en", { numeric: true }) >= 0;

/** The folder `name` in the cache, which `install` fills unless an earlier run finished doing so. */
export async function cached(name, install) {
  const folder = join(CACHE, name);
  const finished = join(folder, ".finished");
  if (!existsSync(finished)) {
    announce(`Installing ${name} in ${folder}. This is done once, and may take some minutes.`);
    rmSync(folder, { recursive: true, force: true });
    await install(folder);
    writeFileSync(finished, "");
  }
  return folder;
}

/** Puts packages from conda-forge first on the PATH. `otherwise` tells a user without micromamba what to install. */
export async function fromConda(name, packages, otherwise) {
  const folder = await cached(name, (prefix) => {
    if (!onPath("micromamba")) throw new Failure(`${otherwise}\nOr install micromamba, and this script will fetch it.`);
    runQuietly("micromamba", ["create", "--yes", "--prefix", prefix, "--channel", "conda-forge", ...packages]);
  });
  putOnPath(join(folder, "bin"));
}

/** The path of a Node that is new enough. */
export async function ensureNode() {
  if (isAtLeast(process.version, OLDEST_NODE)) return process.execPath;
  await fromConda("node-24", ["nodejs=24"], `This is Node ${process.version}. Install Node ${OLDEST_NODE} or later.`);
  return onPath("node");
}

function rustSuffices() {
  const library = output("rustc", "--print", "target-libdir", "--target", WASM);
  const hasLinters = output("cargo", "clippy", "--version") && output("cargo", "fmt", "--version");
  return isAtLeast(output("rustc", "--version"), OLDEST_RUST) && existsSync(library ?? "") && hasLinters;
}

async function ensureRust() {
  if (rustSuffices()) return;
  const name = `rust-${FETCHED_RUST}`;
  const canExtend = onPath("rustup") && isAtLeast(output("rustc", "--version"), OLDEST_RUST);
  if (canExtend && !existsSync(join(CACHE, name, ".finished"))) {
    announce(`Adding the ${WASM} target with rustup`);
    try {
      await run("rustup", ["target", "add", WASM]);
      await run("rustup", ["component", "add", "clippy", "rustfmt"]);
    } catch (error) {
      console.error(error.message);
    }
    if (rustSuffices()) return;
  }
  await fromConda(
    name,
    ["rust", `rust-std-${WASM}`].map((name) => `${name}=${FETCHED_RUST}`),
    `Install Rust ${OLDEST_RUST} or later from https://rustup.rs, and run this again.`,
  );
}

/** Its version must be that of the crate. */
async function ensureWasmBindgen() {
  const [, version] = readFileSync(at("Cargo.toml"), "utf8").match(/^wasm-bindgen = \{ version = "=([\d.]+)"/m);
  if (output("wasm-bindgen", "--version")?.endsWith(version)) return;
  const folder = await cached(`wasm-bindgen-cli-${version}`, async (root) => {
    try {
      await downloadWasmBindgen(version, join(root, "bin"));
    } catch (error) {
      announce(`Compiling it, since its makers' binary could not be had: ${error.message}`);
      // Unoptimised, it compiles in a fraction of the time and still runs in seconds.
      const options = ["--locked", "--debug", "--force", "--root", root, "--bin", "wasm-bindgen"];
      runQuietly("cargo", ["install", ...options, `wasm-bindgen-cli@${version}`]);
    }
  });
  putOnPath(join(folder, "bin"));
}

export async function ensurePackages() {
  const stamp = join(ROOT, "node_modules", ".waypost-lock");
  const wanted = createHash("sha256")
    .update(readFileSync(join(ROOT, "package-lock.json")))
    .digest("hex");
  if (!existsSync(stamp) || readFileSync(stamp, "utf8") !== wanted) {
    announce("Installing npm packages");
    await run("npm", ["ci", "--include=dev", "--no-audit", "--no-fund", "--dry-run=false"]);
    writeFileSync(stamp, wanted);
  }
}

export async function ensureToolchain() {
  putOnPath(join(ROOT, "node_modules", ".bin"));
  await ensureRust();
  await ensureWasmBindgen();
}
