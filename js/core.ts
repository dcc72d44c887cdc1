// Loads the wasm on first use. The build points `#entry` at the file in `entries/` for its runtime.

import { runtime, source } from "#entry";
import { WaypostError } from "./error.ts";
import init from "./generated/waypost.js";
import { messageOf } from "./platform/errors.ts";
import type { Runtime } from "./platform/runtime.ts";

/** @internal */
export { CoreBuilder, type CoreContext, CoreGraph, CoreHub, type CoreRun } from "./generated/waypost.js";

let loading: Promise<unknown> | undefined;

export async function loadCore(): Promise<Runtime> {
  try {
    if (!loading) {
      const wasm = source();
      loading = wasm && init({ module_or_path: wasm });
    }
    await loading;
    return runtime();
  } catch (cause) {
    loading = undefined;
    const hint = "Serve waypost.wasm beside the script, and allow 'wasm-unsafe-eval' if there is a CSP.";
    throw new WaypostError({
      code: "internal",
      message: `the wasm could not be loaded: ${messageOf(cause)}`,
      hint,
      cause,
    });
  }
}
