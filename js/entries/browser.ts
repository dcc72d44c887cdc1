import { setEntry } from "../core.ts";
import { webRuntime } from "../platform/runtime.ts";

setEntry({ runtime: webRuntime, start: () => new URL("./waypost.wasm", import.meta.url) });

export * from "../index.ts";
