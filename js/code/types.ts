import type { WasmSource } from "../wasm-source.ts";

/** What `codeMode` takes. A script that passes a limit fails, and its model is told why. */
export interface CodeModeOptions {
  /** How long a script may compute. Waiting for tools and people does not count. Default: 3,000. */
  timeoutMs?: number;
  /** Default: 32 MiB. */
  memoryBytes?: number;
  /** Of tools, by one script. Default: 1,000. */
  maxCalls?: number;
  /** Where `waypost/code.wasm` is, for an app that cannot load it from beside the script. */
  wasm?: WasmSource;
}

/** Made by `codeMode`, from `waypost/code`. */
export interface CodeMode {
  readonly "~load": (code: string, seed: number) => Promise<unknown>;
}
