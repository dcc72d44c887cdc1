declare module "cloudflare:workers" {
  export function waitUntil(promise: Promise<unknown>): void;
  export const env: object;
  export class WorkerEntrypoint {
    constructor(ctx: never, env: never);
    protected env: object;
  }
}

// The build fills in the rest for `waypost` or for `waypost/hub`: see `scripts/bundle/library.mjs`.

declare const ENTRY_NAME: "waypost" | "waypost/hub";
/** The wasm file, relative to the script. */
declare const WASM_PATH: string;

/** Programs that run inside the sandbox, as text: see `scripts/bundle/code.mjs`. */
declare const GUEST_PRELUDE: string;
declare const GUEST_TYPE_STRIPPER: string;

declare module "#wasm" {
  const module: WebAssembly.Module;
  export default module;
}
