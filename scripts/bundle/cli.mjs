import { bundle } from "./esbuild.mjs";

/** It imports the library by the package's name, as any other user does. */
export const bundleCli = () =>
  bundle({ entryPoints: { cli: "js/cli/main.ts" }, outdir: "dist", platform: "node", packages: "external" });
