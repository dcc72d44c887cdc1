import { readFileSync } from "node:fs";
import { basename, resolve } from "node:path";
import { build } from "esbuild";
import { startWorkerd } from "../../scripts/workerd.mjs";
import { file } from "./programs.mjs";

const WASM_FILES = ["dist/worker/index_bg.wasm", "dist/hub.wasm", "dist/code.wasm"];

/** A Worker of the tests' own, bundled as wrangler would, as Miniflare's options. */
export async function bundled(path) {
  const { outputFiles } = await build({
    entryPoints: [resolve(file(""), path)],
    bundle: true,
    format: "esm",
    conditions: ["workerd"],
    // An example in the checkout is a package of its own, in which the name leads nowhere.
    alias: path.startsWith("examples/") ? { "waypost/worker": file("dist/worker/index.js") } : {},
    external: ["cloudflare:*", ...WASM_FILES.map((wasm) => `./${basename(wasm)}`)],
    write: false,
  });
  const [{ text }] = outputFiles;
  const used = WASM_FILES.filter((wasm) => text.includes(`from "./${basename(wasm)}"`));
  return {
    modulesRoot: "/",
    modules: [
      { type: "ESModule", path: "/worker.js", contents: text },
      ...used.map((wasm) => ({ type: "CompiledWasm", path: `/${basename(wasm)}`, contents: readFileSync(file(wasm)) })),
    ],
  };
}

/** Starts such a Worker, and gives its origin. */
export async function startBundledWorker(t, path, bindings) {
  const { origin, close } = await startWorkerd({
    compatibilityDate: "2026-12-01",
    ...(await bundled(path)),
    ...bindings,
  });
  t.after(close);
  return origin;
}
