// Loads the wasm on first use. Each entry says how, for its runtime.

import { WaypostError } from "./error.ts";
import init, { type InitInput } from "./generated/waypost.js";
import { messageOf } from "./platform/errors.ts";
import type { Runtime } from "./platform/runtime.ts";

export { CoreBuilder, type CoreContext, CoreGraph, CoreHub, type CoreRun } from "./generated/waypost.js";

interface Entry {
  runtime: Runtime;
  /** Starts the wasm and gives nothing, or gives what to load it from. */
  start(): InitInput | Promise<InitInput> | undefined;
}

let entry: Entry;
let loading: Promise<unknown> | undefined;

export function setEntry(chosen: Entry): void {
  entry = chosen;
}

export async function loadCore(): Promise<Runtime> {
  try {
    if (!loading) {
      const source = entry.start();
      loading = source && init({ module_or_path: source });
    }
    await loading;
    return entry.runtime;
  } catch (cause) {
    loading = undefined;
    const hint = "Serve waypost.wasm beside the script, and allow 'wasm-unsafe-eval' if there is a CSP.";
    throw new WaypostError({ code: "internal", message: `the wasm could not be loaded: ${messageOf(cause)}`, hint, cause });
  }
}
