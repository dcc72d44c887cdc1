// The package's errors, for a person. Its own hints are mostly for programs.

import { type ErrorCode, type ErrorData, WaypostError } from "waypost";

export const hasCode = (error: unknown, ...codes: ErrorCode[]) =>
  error instanceof WaypostError && codes.includes(error.code);

/** The hints of these speak of a config or a server, which the person has before them. */
const HAS_USEFUL_HINT: ErrorCode[] = [
  "invalid_config",
  "invalid_arguments",
  "timeout",
  "unreachable",
  "connection_lost",
  "http_error",
  "oauth_failed",
  "relay_refused",
  "redirect_refused",
  "protocol_error",
  "unsupported_version",
  "session_expired",
  "name_conflict",
  "tool_denied",
  "model_error",
  "context_exceeded",
  "forbidden",
];

const REWORDED: Partial<Record<ErrorCode, Partial<ErrorData>>> = {
  unknown_interrupt: { message: "That question has been answered or dropped elsewhere. Your answer was not used." },
  thread_busy: { message: "The thread is running elsewhere, so this was not taken." },
  unknown_thread: { message: "This thread has been deleted." },
  thread_mismatch: { hint: "Put its graph back into the config, or delete the thread." },
  unknown_graph: { hint: "A thread whose graph has gone stays whole until that is back." },
  outcome_unknown: { hint: "Look at the server before you call it again." },
  circuit_open: { hint: "The server keeps failing, and is left alone for a while." },
  tool_changed: { hint: "Review the change under Servers." },
  cors_blocked: { hint: "Its card under Servers has the fix." },
  rate_limited: { hint: "Wait a moment, and try again." },
};

export function forPeople(error: unknown): Partial<ErrorData> & { message: string } {
  const { code, message = String(error), hint, server } = error as Partial<ErrorData>;
  if (typeof code !== "string") return { message, hint };
  if (code === "unauthorized") {
    return server === undefined
      ? { code, message: "The Worker does not take this token." }
      : { code, message, hint: "Check the token or key that it is given." };
  }
  return { code, message, hint: HAS_USEFUL_HINT.includes(code) ? hint : undefined, ...REWORDED[code] };
}
