import { Cron } from "croner";
import module from "#wasm";
import { importAsyncHooks } from "../platform/caller.ts";

export { workerRuntime as runtime } from "../platform/workerd.ts";

importAsyncHooks();

/** It is uploaded with the script, so no other is ever used. */
export const bundled = module;
export const source = () => module;
export const loadCroner = async () => ({ Cron });
