import { readFile } from "node:fs/promises";
import { spawnChild } from "../node/child.ts";
import { folders, readEnvFile } from "../node/files.ts";
import { type Runtime, webRuntime } from "../platform/runtime.ts";

export const runtime = (): Runtime => ({ ...webRuntime, spawn: spawnChild, folders, readEnvFile, env: process.env });
export const bundled: WebAssembly.Module | undefined = undefined;
export const source = () => readFile(new URL(WASM_PATH, import.meta.url));
export const loadCroner = () => import("croner");
