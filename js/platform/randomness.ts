import { messageOf, WaypostError } from "../error.ts";

let hasRandomness = false;

/** The core cannot go on without random bytes, and a Worker has none before its first request. */
export function checkRandomness(): void {
  if (hasRandomness) return;
  try {
    crypto.getRandomValues(new Uint8Array(1));
    hasRandomness = true;
  } catch (cause) {
    const message = `the runtime gives no random bytes here: ${messageOf(cause)}`;
    throw new WaypostError({ code: "unsupported", message, hint: "In a Worker, do this inside a handler.", cause });
  }
}
