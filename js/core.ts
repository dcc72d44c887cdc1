// Loads the wasm on first use. The build points `#entry` at the file in `entries/` for its runtime.

import { bundled, runtime, source } from "#entry";
import { WaypostError } from "./error.ts";
import { Instance } from "./instance.ts";
import { messageOf } from "./platform/errors.ts";
import type { Runtime } from "./platform/runtime.ts";
import { compile, type WasmSource } from "./wasm-source.ts";

/** @internal */
export type { CoreContext, CoreGraph, CoreHub, CoreRun } from "#glue";

/** @internal */
export const currentRuntime: () => Runtime = runtime;

let supplied: WasmSource | Promise<WasmSource> | undefined;
let loading: Promise<WebAssembly.Module> | undefined;
let module: WebAssembly.Module;
let instance: Instance | undefined;

/**
 * Says where `waypost/waypost.wasm` is, for an app that cannot load it from beside the script: an address to fetch, or
 * its bytes or compiled module. Call it before the first `connect` or run; once the wasm is loaded, it has no effect.
 * The entry `waypost/hub` has a function of its own by this name, for `waypost/hub.wasm`.
 *
 * @example
 * setWasmSource("https://static.example.com/waypost.wasm");
 */
export function setWasmSource(wasm: WasmSource | Promise<WasmSource>): void {
  supplied = wasm;
}

/**
 * The instance that works, once {@link loadCore} has resolved.
 * @internal
 */
export function currentCore(): Instance {
  if (!instance || instance.failure) instance = new Instance(module);
  return instance;
}

/** @internal */
export async function loadCore(): Promise<Runtime> {
  try {
    if (!module) {
      // A Worker's is compiled already, and there one request could not wait on a promise of another's.
      const wasm = bundled ?? loading ?? supplied ?? source();
      if (!(wasm instanceof WebAssembly.Module)) loading ??= compile(wasm);
      module = loading ? await loading : wasm;
    }
    currentCore();
    return runtime();
  } catch (cause) {
    loading = undefined;
    const file = WASM_PATH.replace("./", "");
    const hint = `Serve ${file} beside the script, or call setWasmSource(). A CSP must allow 'wasm-unsafe-eval'.`;
    throw new WaypostError({
      code: "internal",
      message: `the wasm could not be loaded: ${messageOf(cause)}`,
      hint,
      cause,
    });
  }
}
