import { readFile } from "node:fs/promises";
import { setEntry } from "../core.ts";
import { spawnChild } from "../node/child.ts";
import { webRuntime } from "../platform/runtime.ts";

setEntry({
  runtime: { ...webRuntime, spawn: spawnChild, env: process.env },
  start: () => readFile(new URL("./waypost.wasm", import.meta.url)),
});

export * from "../index.ts";
