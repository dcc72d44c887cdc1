// Builds the npm package in `dist/`: the library, the Worker and the console.

import { createHash } from "node:crypto";
import { cpSync, existsSync, globSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { build } from "esbuild";
import { announce, onPath, output, ROOT, run } from "./shell.mjs";
import { ensureWorkerBuild } from "./toolchain.mjs";
import { compileLibrary } from "./wasm/compile.mjs";

const RUST_SOURCES = ["Cargo.*", ".cargo/config.toml", "src/**/*.rs", "scripts/build.mjs"];
const at = (path) => join(ROOT, path);

const bundle = (options) => build({ absWorkingDir: ROOT, bundle: true, format: "esm", target: "es2024", ...options });

/** Runs `make` unless `folder` was made from the same sources. */
async function unlessFresh(folder, sources, make) {
  const hash = createHash("sha256").update(output("rustc", "--version"));
  for (const file of globSync(sources, { cwd: ROOT }).sort()) hash.update(file).update(readFileSync(at(file)));
  const [stamp, digest] = [at(`${folder}/.sources`), hash.digest("hex")];
  if (existsSync(stamp) && readFileSync(stamp, "utf8") === digest) return;
  rmSync(at(folder), { recursive: true, force: true });
  await make();
  writeFileSync(stamp, digest);
}

export async function buildLibrary() {
  await unlessFresh("js/generated", [...RUST_SOURCES, "scripts/wasm/*"], compileLibrary);
  announce("Bundling the package");
  rmSync(at("dist"), { recursive: true, force: true });
  mkdirSync(at("dist"));
  cpSync(at("js/generated/waypost.wasm"), at("dist/waypost.wasm"));
  cpSync(at("js/callback.html"), at("dist/callback.html"));
  const entry = (runtime, more) => ({
    entryPoints: { [runtime]: "js/index.ts", ...more },
    alias: { "#entry": `./js/entries/${runtime}.ts` },
    outdir: "dist",
  });
  // The web builds carry their one dependency, so that a plain <script type="module"> can load them.
  await bundle(entry("browser", { testing: "js/testing.ts", remote: "js/remote/index.ts" }));
  await bundle({ ...entry("workerd"), external: ["cloudflare:workers", "./waypost.wasm"] });
  // Split, so that both entries throw one WaypostError class.
  await bundle({
    ...entry("node", { "node-only": "js/node/index.ts" }),
    platform: "node",
    packages: "external",
    splitting: true,
  });
  await run("tsc", []);
  await unlessFresh("target/schema", ["js/config.ts", "package-lock.json"], () => {
    const options = ["--path", "js/config.ts", "--type", "Config", "--no-type-check", "--no-top-ref"];
    return run("ts-json-schema-generator", [...options, "--out", "target/schema/config.schema.json"]);
  });
  cpSync(at("target/schema/config.schema.json"), at("dist/config.schema.json"));
}

async function compileWorker() {
  await ensureWorkerBuild();
  announce("Compiling the Worker");
  // Told where its tools are, worker-build downloads none. Its own target folder spares recompiling the library.
  const env = {
    WASM_BINDGEN_BIN: onPath("wasm-bindgen"),
    WASM_OPT_BIN: onPath("wasm-opt"),
    ESBUILD_BIN: onPath("esbuild"),
    CARGO_TARGET_DIR: at("target/worker"),
  };
  await run("worker-build", ["--release", "--features", "worker"], { env });
}

/** It lies beside the library's wasm, so that the package has one copy of that. */
async function buildConsole() {
  await bundle({ entryPoints: ["www/console.tsx", "www/console.css"], outdir: "dist", minify: true });
  const files = ["index.html", "openapi.json", "_headers"];
  for (const file of files) cpSync(at(`www/${file}`), at(`dist/${file}`));
  const served = [...files, "console.js", "console.css", "waypost.wasm"];
  writeFileSync(at("dist/.assetsignore"), ["*", ...served.map((file) => `!/${file}`), ""].join("\n"));
}

export async function buildAll() {
  await buildLibrary();
  const glue = [
    "js/platform/*.ts",
    "js/stores/*.ts",
    "js/callback.html",
    "js/error.ts",
    "js/json.ts",
    "package-lock.json",
  ];
  await unlessFresh("build", [...RUST_SOURCES, ...glue], compileWorker);
  for (const file of ["index.js", "index_bg.wasm"]) cpSync(at(`build/${file}`), at(`dist/worker/${file}`));
  cpSync(at("js/worker.d.ts"), at("dist/worker/index.d.ts"));
  await buildConsole();
}
