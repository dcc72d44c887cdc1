// The build points `#code-wasm` at the file in this folder for its runtime.

import type { WasmSource } from "../../wasm-source.ts";

export const bundled: WebAssembly.Module | undefined = undefined;
export const source = (): WasmSource | Promise<WasmSource> => new URL("./code.wasm", import.meta.url);
