import { setEntry } from "../core.ts";
import { initSync } from "../generated/waypost.js";
import { workerRuntime } from "../platform/workerd.ts";
import module from "./waypost.wasm";

// Started at once, since a second request could not wait on the first one's promise.
setEntry({ runtime: workerRuntime(), start: () => void initSync({ module }) });

export * from "../index.ts";
