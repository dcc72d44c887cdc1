// Makes a wasm module yield to its host after each fixed amount of work, so that the host can end it.
//
// QuickJS looks for an interrupt only between bytecodes, and a built-in such as `indexOf` can run for hours. A Worker
// has no thread to kill. But long work is always a loop or a move of much memory, so each of those is counted.

import { readFileSync, writeFileSync } from "node:fs";
import { run } from "../shell.mjs";

/** In turns of a loop. `js/code/machine.ts` depends on it. */
const WORK_PER_YIELD = 100_000;
/** Moving 2^5 bytes counts as one turn. */
const BYTES_PER_TURN_LOG2 = 5;

const spend = (work) => `
  (global.set $fuel (i32.sub (global.get $fuel) ${work}))
  (if (i32.lt_s (global.get $fuel) (i32.const 0)) (then (call $refuel)))`;

const meteredMove = (name) => `
  (func $metered.${name} (param i32 i32 i32)
    ${spend(`(i32.shr_u (local.get 2) (i32.const ${BYTES_PER_TURN_LOG2}))`)}
    (memory.${name} (local.get 0) (local.get 1) (local.get 2)))`;

const IMPORT = `(import "wasi_snapshot_preview1" "sched_yield" (func $yield (result i32)))`;

const DEFINITIONS = `
  (global $fuel (mut i32) (i32.const ${WORK_PER_YIELD}))
  (func $refuel
    (loop $again
      (drop (call $yield))
      (global.set $fuel (i32.add (global.get $fuel) (i32.const ${WORK_PER_YIELD})))
      (br_if $again (i32.lt_s (global.get $fuel) (i32.const 0)))))
  ${meteredMove("copy")}
  ${meteredMove("fill")}`;

/** `text` is as `wasm-dis` prints it, with each instruction at the start of a line. */
function metered(text) {
  const counted = text
    .replace(/^ +\(loop .*$/gm, (loop) => loop + spend("(i32.const 1)"))
    .replace(/^( +\()memory\.(copy|fill)$/gm, "$1call $$metered.$2")
    .replace(/^ \(import /m, (first) => ` ${IMPORT}\n${first}`);
  return `${counted.slice(0, counted.lastIndexOf(")"))}${DEFINITIONS})`;
}

const FEATURES = ["bulk-memory", "nontrapping-float-to-int", "reference-types", "multivalue", "extended-const"];

export async function meterWasm(from, to) {
  const text = `${to}.wat`;
  await run("wasm-dis", [from, "-o", text]);
  writeFileSync(text, metered(readFileSync(text, "utf8")));
  await run("wasm-as", [text, ...FEATURES.map((feature) => `--enable-${feature}`), "-o", to]);
}
