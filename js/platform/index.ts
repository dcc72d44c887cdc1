// What the wasm imports: see `src/web/platform.rs`. This is glue to web APIs, and decides nothing.

export { bound } from "./bindings.ts";
export { captureContext, enterContext } from "./caller.ts";
export { describeError, reviveError } from "./errors.ts";
export { exchange, parseUrl } from "./http.ts";
export { timer } from "./job.ts";
export { reportPanic } from "./panic.ts";
export { validate } from "./schema.ts";
export { generateKey, signJwt } from "./signing.ts";
export { Draft, storeGet, storeId, storeList, storePartId } from "./store.ts";
export { conclude, defer, soon, unwatch, watch } from "./waits.ts";

export function fillRandom(bytes: Uint8Array<ArrayBuffer>): void {
  crypto.getRandomValues(bytes);
}
