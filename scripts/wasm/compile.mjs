// Compiles the npm package's wasm into `js/generated`, as small as it will go. docs/architecture.md has the reasons.

import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { announce, ROOT, run } from "../shell.mjs";
import { WASM } from "../toolchain.mjs";
import { arrange } from "./arrange.mjs";

const RUST_FLAGS = [
  // A panic traps with no message, which leaves out every message and the code that would format it.
  "-Zunstable-options",
  "-Cpanic=immediate-abort",
  // Both of these would copy code to gain a little speed.
  "-Cllvm-args=-max-store-memcpy=1",
  "-Cllvm-args=-jump-threading-threshold=0",
  // Static data lies above the stack, and an address below 1 MiB takes a byte less.
  "-Clink-arg=-zstack-size=917504",
];

const PASSES = [
  // Merging similar functions, or inlining one into its only caller, saves bytes that gzip would have saved better.
  "--skip-pass=merge-similar-functions --one-caller-inline-max-function-size=20",
  "-Oz --flatten --rereloop -Oz -Oz --low-memory-unused",
];

const generated = (file) => join(ROOT, "js/generated", file);

async function cargoBuild() {
  const standardLibrary = ["-Zbuild-std=std,panic_abort", "-Zbuild-std-features=optimize_for_size"];
  const flags = ["--config", `target.${WASM}.rustflags=${JSON.stringify(RUST_FLAGS)}`];
  const build = ["build", "--locked", "--release", "--target", WASM, "--features", "js", "--target-dir", "target"];
  // Lets a stable compiler take the -Z flags.
  await run("cargo", [...build, ...standardLibrary, ...flags], { env: { RUSTC_BOOTSTRAP: "1" } });
}

export async function compileLibrary() {
  announce("Compiling the library to wasm");
  await cargoBuild();
  const options = ["--target", "web", "--omit-default-module-path", "--out-dir", generated("")];
  await run("wasm-bindgen", [...options, `target/${WASM}/release/waypost.wasm`]);
  await run("wasm-opt", [...PASSES.join(" ").split(" "), generated("waypost_bg.wasm"), "-o", generated("small.wasm")]);

  // wasm-bindgen ends names in a hash, which does not compress.
  const short = new Map();
  const shorten = (text) =>
    text.replace(/\b(?:__wb|wasm_bindgen_)\w*[0-9a-f]{16}\w*/g, (name) => {
      if (!short.has(name)) short.set(name, `_${short.size}`);
      return short.get(name);
    });
  writeFileSync(generated("waypost.wasm"), arrange(readFileSync(generated("small.wasm")), shorten));
  // It also names an imported module once for each function that it takes from it, which bundlers warn of.
  const glue = readFileSync(generated("waypost.js"), "utf8").replace(/^( +"[^"]+"): import\d+,\n(?=\1)/gm, "");
  writeFileSync(generated("waypost.js"), shorten(glue));
}
