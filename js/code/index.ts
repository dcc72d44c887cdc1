// The entry `waypost/code`. It only runs scripts. Replay and policy are the core's: see `src/agent/code`.

import { bundled, source } from "#code-wasm";
import { anything, type Kind } from "../check/kinds.ts";
import { mistake, reading, wrongType } from "../check/mistake.ts";
import { isRecord } from "../check/plain.ts";
import { messageOf, WaypostError } from "../error.ts";
import { compile, type WasmSource } from "../wasm-source.ts";
import { DEFAULT_LIMITS } from "./limits.ts";
import { Script } from "./script.ts";
import type { CodeMode, CodeModeOptions } from "./types.ts";

export type { CodeMode, CodeModeOptions };

function wholeNumber(least: number, most: number): Kind {
  return (value, path) => {
    if (Number.isInteger(value) && (value as number) >= least && (value as number) <= most) return;
    throw wrongType(path, `a whole number from ${least} to ${most}`, value);
  };
}

const OPTIONS: Record<keyof CodeModeOptions, Kind> = {
  timeoutMs: wholeNumber(1, 600_000),
  memoryBytes: wholeNumber(1 << 20, 1 << 30),
  maxCalls: wholeNumber(0, 100_000),
  wasm: anything,
};

/** A misspelt limit would not hold, so no unknown key is passed over. */
function readOptions(given: CodeModeOptions): CodeModeOptions {
  if (!isRecord(given)) throw wrongType("the options", "an object", given);
  const options = Object.entries(given).filter(([, value]) => value !== undefined);
  for (const [key, value] of options) {
    if (!Object.hasOwn(OPTIONS, key)) {
      throw mistake(key, "is not an option of codeMode()", `It takes ${Object.keys(OPTIONS).join(", ")}.`);
    }
    OPTIONS[key as keyof CodeModeOptions](value, key);
  }
  return Object.fromEntries(options);
}

/** Compiles the wasm when it is first wanted, and again after a failure. */
function moduleLoader(find: () => WasmSource | Promise<WasmSource>) {
  let loading: Promise<WebAssembly.Module> | undefined;
  return async () => {
    try {
      loading ??= compile(find());
      return await loading;
    } catch (cause) {
      loading = undefined;
      const hint = "Serve code.wasm beside the script, or give codeMode() its address as `wasm`.";
      const message = `the sandbox's wasm could not be loaded: ${messageOf(cause)}`;
      throw new WaypostError({ code: "internal", message, hint, cause });
    }
  };
}

const loadOwnModule = moduleLoader(source);

/**
 * Lets a model call its tools from a script, which runs in a sandbox. See `docs/code.md`.
 *
 * @example
 * const agent = createAgent({ hub, code: codeMode() });
 */
export function codeMode(options: CodeModeOptions = {}): CodeMode {
  const { wasm, ...given } = reading("the options", () => readOptions(options));
  const limits = { ...DEFAULT_LIMITS, ...given };
  const loadModule = wasm ? moduleLoader(() => wasm) : loadOwnModule;
  return {
    "~load": async (code, seed) => Script.load({ module: bundled ?? (await loadModule()), code, seed, limits }),
  };
}
