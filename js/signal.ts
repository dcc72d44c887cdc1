import { WaypostError } from "./error.ts";

export function abortedBefore(signal: AbortSignal): WaypostError {
  const message = "the signal was aborted before anything was done";
  return new WaypostError({ code: "aborted", message, hint: "Pass a fresh signal.", cause: signal.reason });
}
