import { readFile } from "node:fs/promises";

export const bundled = undefined;
export const source = () => readFile(new URL("./code.wasm", import.meta.url));
