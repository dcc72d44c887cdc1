import { readFileSync } from "node:fs";
import { at } from "../shell.mjs";
import { bundle } from "./esbuild.mjs";

/** What `waypost init` writes. They are built in, since npm would leave a `.gitignore` out of the package. */
const WORKER_FILES = ["package.json", "wrangler.jsonc", "index.js", ".gitignore"];

/** It imports the library by the package's name, as any other user does. */
export function bundleCli() {
  const read = (path) => readFileSync(at(path), "utf8");
  const project = Object.fromEntries(WORKER_FILES.map((file) => [file, read(`examples/worker/${file}`)]));
  return bundle({
    entryPoints: { cli: "js/cli/main.ts" },
    outdir: "dist",
    platform: "node",
    packages: "external",
    define: {
      VERSION: JSON.stringify(JSON.parse(read("package.json")).version),
      WORKER_PROJECT: JSON.stringify(project),
    },
  });
}
