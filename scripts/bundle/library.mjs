import { cpSync, existsSync, globSync, mkdirSync, readFileSync, rmSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { FULL, HUB, WORKER } from "../entries.mjs";
import { unlessFresh } from "../fresh.mjs";
import { announce, at, run } from "../shell.mjs";
import { bundleCodeMode } from "./code.mjs";
import { bundle, wasmImport } from "./esbuild.mjs";

/** Checks the TypeScript of `project`, and ships only the declarations that the package's entries lead to. */
async function declareTypes(project) {
  await run("tsc", ["--project", project]);
  const entries = Object.values(JSON.parse(readFileSync(at("package.json"))).exports);
  const declared = entries.flatMap(({ types }) => types?.match(/(?<=dist\/types\/).*/) ?? []);
  const reached = new Set(declared.filter((file) => existsSync(at(`dist/types/${file}`))));
  for (const file of reached) {
    for (const [, path] of readFileSync(at(`dist/types/${file}`), "utf8").matchAll(/"(\.\.?\/[^"]+)\.ts"/g)) {
      reached.add(join(dirname(file), `${path}.d.ts`));
    }
  }
  for (const file of globSync("**/*.d.ts", { cwd: at("dist/types") })) {
    if (!reached.has(file)) rmSync(at(`dist/types/${file}`));
  }
}

/** An entry that builds on `waypost` must have the app's own copy of that. */
const mainImport = {
  name: "main",
  setup: ({ onResolve }) => onResolve({ filter: /^\.\.\/index\.ts$/ }, () => ({ path: "waypost", external: true })),
};

const CRON_SCRIPT = "cron";

const cronImport = {
  name: "cron",
  setup: ({ onResolve }) => onResolve({ filter: /^croner$/ }, () => ({ path: `./${CRON_SCRIPT}.js`, external: true })),
};

/** Its package does not say so, and `waypost/hub` would carry it unused. */
const cronHasNoEffects = {
  name: "cron",
  setup: ({ onResolve }) =>
    onResolve({ filter: /^croner$/ }, () => ({
      path: fileURLToPath(import.meta.resolve("croner")),
      sideEffects: false,
    })),
};

const optionsFor = (entry, runtime, entryPoints) => ({
  entryPoints,
  alias: { "#entry": `./js/entries/${runtime}.ts`, "#glue": `./${entry.generated}/waypost.js` },
  define: {
    ENTRY_NAME: JSON.stringify(entry === HUB ? HUB.name : FULL.name),
    WASM_PATH: JSON.stringify(`./${entry.wasm}`),
  },
  outdir: "dist",
});

const forWorkerd = (entry, entryPoints) => ({
  ...optionsFor(entry, "workerd", entryPoints),
  external: ["cloudflare:*"],
  plugins: [wasmImport(`./${basename(entry.wasm)}`), cronHasNoEffects],
});

const copyWasm = (entry) => cpSync(at(`${entry.generated}/waypost.wasm`), at(`dist/${entry.wasm}`));

/**
 * Writes one of `../entries.mjs` into `dist/`: its wasm, and a script for browsers and for Node.
 * `companions` has further entry points, by the runtime whose script they are bundled with.
 */
async function bundleEntry(entry, companions = {}) {
  copyWasm(entry);
  const options = (runtime) =>
    optionsFor(entry, runtime, { [entry.prefix + runtime]: entry.source, ...companions[runtime] });
  // The web builds carry their dependencies, so that a plain <script type="module"> can load them.
  await bundle({ ...options("browser"), plugins: [cronImport] });
  // Split, so that the entry and its companions throw one WaypostError class.
  await bundle({ ...options("node"), platform: "node", packages: "external", splitting: true });
}

export async function bundleHubEntry() {
  await bundleEntry(HUB);
  await bundle(forWorkerd(HUB, { "hub-workerd": HUB.source }));
}

/** `waypost` for workerd, and `waypost/worker`. What they share, the wasm's one instance included, is a third file. */
export async function bundleWorker() {
  copyWasm(WORKER);
  const entryPoints = { workerd: FULL.source, "worker/index": WORKER.source };
  await bundle({ ...forWorkerd(WORKER, entryPoints), splitting: true, chunkNames: "worker/shared" });
}

/** `project` is the folder of the TypeScript project whose declarations are shipped. */
export async function bundleLibrary(project = ".") {
  announce("Bundling the package");
  rmSync(at("dist"), { recursive: true, force: true });
  mkdirSync(at("dist"));
  cpSync(at("js/callback.html"), at("dist/callback.html"));
  await bundleEntry(FULL, {
    browser: {
      testing: "js/testing.ts",
      remote: "js/remote/index.ts",
      chat: "js/chat/index.ts",
    },
    node: { "node-only": "js/node/index.ts" },
  });
  await bundle({
    entryPoints: ["js/adapters/ai-sdk.ts", "js/adapters/langchain.ts"],
    outdir: "dist",
    packages: "external",
  });
  await bundle({ ...optionsFor(FULL, "browser", { gateway: "js/gateway/index.ts" }), plugins: [mainImport] });
  await bundleCodeMode();
  await bundle({ entryPoints: { json: "js/json.ts", [CRON_SCRIPT]: "croner" }, outdir: "dist" });
  await declareTypes(project);
  await unlessFresh("target/schema", ["js/{config,names}.ts", "js/types/*.ts", "package-lock.json"], () => {
    const options = ["--path", "js/config.ts", "--type", "Config", "--no-type-check", "--no-top-ref"];
    return run("ts-json-schema-generator", [...options, "--out", "target/schema/config.schema.json"]);
  });
  cpSync(at("target/schema/config.schema.json"), at("dist/config.schema.json"));
}
