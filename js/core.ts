// Loads the wasm on first use. The build points `#entry` at the file in `entries/` for its runtime.

import { runtime, source } from "#entry";
import { WaypostError } from "./error.ts";
import init from "./generated/waypost.js";
import { messageOf } from "./platform/errors.ts";
import type { Runtime } from "./platform/runtime.ts";

/** @internal */
export { CoreBuilder, type CoreContext, CoreGraph, CoreHub, type CoreRun } from "./generated/waypost.js";

type WasmSource = string | URL | Response | BufferSource | WebAssembly.Module;

let supplied: WasmSource | Promise<WasmSource> | undefined;
let loading: Promise<unknown> | undefined;

/**
 * Says where `waypost/waypost.wasm` is, for an app that cannot load it from beside the script: an address to fetch, or
 * its bytes or compiled module. Call it before the first `connect` or run; once the wasm is loaded, it has no effect.
 *
 * @example
 * setWasmSource("https://static.example.com/waypost.wasm");
 */
export function setWasmSource(wasm: WasmSource | Promise<WasmSource>): void {
  supplied = wasm;
}

/** @internal */
export async function loadCore(): Promise<Runtime> {
  try {
    if (!loading) {
      const wasm = supplied ?? source();
      if (wasm) loading = init({ module_or_path: wasm });
    }
    await loading;
    return runtime();
  } catch (cause) {
    loading = undefined;
    const hint = "Serve waypost.wasm beside the script, or call setWasmSource(). A CSP must allow 'wasm-unsafe-eval'.";
    throw new WaypostError({
      code: "internal",
      message: `the wasm could not be loaded: ${messageOf(cause)}`,
      hint,
      cause,
    });
  }
}
