import { cpSync, writeFileSync } from "node:fs";
import { at } from "../shell.mjs";
import { bundle } from "./esbuild.mjs";

const cronScript = {
  name: "cron",
  setup: ({ onResolve }) => onResolve({ filter: /^\.\/cron\.js$/ }, ({ path }) => ({ path, external: true })),
};

const codeScript = {
  name: "code",
  setup: ({ onResolve }) =>
    onResolve({ filter: /^waypost\/code$/ }, () => ({ path: "./code-browser.js", external: true })),
};

/** It lies beside the library's wasm, so that the package has one copy of that. */
export async function bundleConsole() {
  const entryPoints = ["www/main.tsx", "www/styles/index.css"].map((entry) => ({ in: entry, out: "console" }));
  const plugins = [cronScript, codeScript];
  await bundle({ entryPoints, outdir: "dist", minify: true, plugins });
  const files = ["index.html", "openapi.json", "_headers"];
  for (const file of files) cpSync(at(`www/${file}`), at(`dist/${file}`));
  const served = [...files, "console.js", "console.css", "cron.js", "code-browser.js", "code.wasm", "waypost.wasm"];
  writeFileSync(at("dist/.assetsignore"), ["*", ...served.map((file) => `!/${file}`), ""].join("\n"));
}
