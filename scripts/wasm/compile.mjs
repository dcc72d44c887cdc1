// Compiles the npm package's wasm into `js/generated`, as small as it will go. docs/architecture.md has the reasons.

import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { announce, ROOT, run } from "../shell.mjs";
import { WASM } from "../toolchain.mjs";
import { arrange } from "./arrange.mjs";
import { declareInstantiable, instantiable } from "./glue.mjs";

const LLVM_FLAGS = [
  // These would copy code, or hold values in more locals, to gain a little speed.
  "-max-store-memcpy=1 -jump-threading-threshold=0 -enable-pre=false -enable-load-pre=false",
  "-bonus-inst-threshold=0 -speculate-one-expensive-inst=false -simplifycfg-max-small-block-size=0",
  "-disable-machine-licm -disable-machine-cse -disable-licm-promotion",
  // In a small stack frame, an offset takes one byte, and the same ones come again and again.
  "-inline-instr-cost=50 -inline-call-penalty=150 -inline-max-stacksize=32",
];

const RUST_FLAGS = [
  // A panic traps with no message, which leaves out every message and the code that would format it.
  "-Zunstable-options",
  "-Cpanic=immediate-abort",
  // Static data lies above the stack, so this sets its addresses, and with them how well the code compresses.
  "-Clink-arg=-zstack-size=524288",
  ...LLVM_FLAGS.flatMap((flags) => flags.split(" ")).map((flag) => `-Cllvm-args=${flag}`),
];

const PASSES = [
  // Each of these saves bytes that gzip would have saved better.
  "--skip-pass=merge-similar-functions --skip-pass=local-cse --skip-pass=rse --skip-pass=code-pushing",
  "--one-caller-inline-max-function-size=20 -Oz --flatten --rereloop -Oz -Oz --low-memory-unused",
];

const generated = (file) => join(ROOT, "js/generated", file);

async function cargoBuild() {
  const standardLibrary = ["-Zbuild-std=std,panic_abort", "-Zbuild-std-features=optimize_for_size"];
  const flags = ["--config", `target.${WASM}.rustflags=${JSON.stringify(RUST_FLAGS)}`];
  // Cargo does no link-time optimisation while it is making an rlib as well.
  const build = ["rustc", "--lib", "--crate-type", "cdylib", "--locked", "--release", "--features", "js"];
  // Lets a stable compiler take the -Z flags.
  const env = { RUSTC_BOOTSTRAP: "1" };
  await run("cargo", [...build, "--target", WASM, "--target-dir", "target", ...standardLibrary, ...flags], { env });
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
  const edit = (file, change) => writeFileSync(generated(file), change(readFileSync(generated(file), "utf8")));
  edit("waypost.js", (glue) => shorten(instantiable(glue)));
  edit("waypost.d.ts", declareInstantiable);
}
