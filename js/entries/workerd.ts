import module from "./waypost.wasm";

export { workerRuntime as runtime } from "../platform/workerd.ts";

export const source = () => module;
