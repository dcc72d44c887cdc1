// `waypost/code`, which carries QuickJS and the programs that run inside it.

import { cpSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { unlessFresh } from "../fresh.mjs";
import { at } from "../shell.mjs";
import { meterWasm } from "../wasm/meter.mjs";
import { bundle, wasmImport } from "./esbuild.mjs";

const QUICKJS = "node_modules/quickjs-wasi/quickjs.wasm";
const METERED = "target/quickjs";
const CARRIED = ["quickjs-wasi", "sucrase"];

/** As a string literal, of an expression that gives the module's exports. */
async function guestProgram(name) {
  const options = { entryPoints: [`js/code/guest/${name}.ts`], format: "iife", globalName: "program", minify: true };
  const { outputFiles } = await bundle({ ...options, write: false });
  return JSON.stringify(`(() => {${outputFiles[0].text}\nreturn program})()`);
}

export async function bundleCodeMode() {
  await unlessFresh(METERED, [QUICKJS, "scripts/wasm/meter.mjs"], () => {
    mkdirSync(at(METERED), { recursive: true });
    return meterWasm(at(QUICKJS), at(`${METERED}/code.wasm`));
  });
  cpSync(at(`${METERED}/code.wasm`), at("dist/code.wasm"));
  const licence = (name) => `${name}\n\n${readFileSync(at(`node_modules/${name}/LICENSE`), "utf8")}`;
  writeFileSync(at("dist/code.LICENSE.txt"), CARRIED.map(licence).join("\n\n"));

  const define = {
    GUEST_PRELUDE: await guestProgram("prelude"),
    GUEST_TYPE_STRIPPER: await guestProgram("strip-types"),
  };
  for (const runtime of ["browser", "node", "workerd"]) {
    await bundle({
      entryPoints: { [`code-${runtime}`]: "js/code/index.ts" },
      alias: { "#code-wasm": `./js/code/wasm/${runtime}.ts` },
      external: ["node:*"],
      plugins: [wasmImport("./code.wasm")],
      define,
      outdir: "dist",
    });
  }
}
