import { webRuntime } from "../platform/runtime.ts";

export const runtime = () => ({ ...webRuntime, pageOrigin: globalThis.origin });
export const bundled: WebAssembly.Module | undefined = undefined;
export const source = () => new URL(WASM_PATH, import.meta.url);
/** The build makes this a file of its own, which a page with no cron line never asks for. */
export const loadCroner = (): Promise<Pick<typeof import("croner"), "Cron">> => import("croner");
