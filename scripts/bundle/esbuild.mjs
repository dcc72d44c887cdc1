import { build } from "esbuild";
import { ROOT } from "../shell.mjs";

export const bundle = (options) =>
  build({ absWorkingDir: ROOT, bundle: true, format: "esm", target: "es2024", ...options });

/** In workerd a wasm file is imported, and wrangler uploads it with the script. */
export const wasmImport = (path) => ({
  name: "wasm",
  setup: ({ onResolve }) => onResolve({ filter: /^#wasm$/ }, () => ({ path, external: true })),
});
