import { initSync } from "../generated/waypost.js";
import module from "./waypost.wasm";

export { workerRuntime as runtime } from "../platform/workerd.ts";

/** Starts the wasm at once and leaves nothing to load, since a second request could not wait on the first's promise. */
export const source = () => void initSync({ module });
