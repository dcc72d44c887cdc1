import { build } from "esbuild";
import { ROOT } from "../shell.mjs";

export const bundle = (options) =>
  build({ absWorkingDir: ROOT, bundle: true, format: "esm", target: "es2024", ...options });
