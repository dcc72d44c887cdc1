// What a failure means at a command line: its exit code, and the next thing to type.

import { type ErrorCode, type ErrorData, WaypostError } from "waypost";
import { err, type Part, red } from "./terminal/output.ts";
import { hangingIndent } from "./terminal/text.ts";

/** Promised to scripts: see `docs/cli.md`. */
export const EXIT = { ok: 0, failed: 1, mistake: 2, unavailable: 3, login: 4, paused: 5, unknown: 6 } as const;

const EXITS: [number, ErrorCode[]][] = [
  [
    EXIT.mistake,
    [
      "invalid_config",
      "invalid_input",
      "invalid_arguments",
      "invalid_graph",
      "invalid_update",
      "unknown_server",
      "unknown_tool",
      "unknown_graph",
      "unknown_thread",
      "unknown_interrupt",
      "thread_mismatch",
      "tool_denied",
      "tool_changed",
    ],
  ],
  [EXIT.unavailable, ["unreachable", "connection_lost", "timeout", "http_error", "circuit_open", "session_expired"]],
  [EXIT.login, ["login_required", "unauthorized", "oauth_failed"]],
  [EXIT.paused, ["approval_required", "input_required", "thread_interrupted"]],
  [EXIT.unknown, ["outcome_unknown"]],
];

export const exitCodeOf = ({ code }: ErrorData) => EXITS.find(([, codes]) => codes.includes(code))?.[0] ?? EXIT.failed;

export const mistake = (message: string, hint: string) => new WaypostError({ code: "invalid_input", message, hint });

/** An error as plain data. One that is not Waypost's own is a bug, and keeps its stack. */
export function dataOf(error: unknown): ErrorData {
  if (error instanceof WaypostError) return error.toJSON();
  const message = error instanceof Error ? (error.stack ?? error.message) : String(error);
  return { code: "internal", message, hint: "This is a bug in Waypost. Please report it." };
}

/** The system's reason, without Node's code and the call's name. */
export const reasonOf = (error: unknown) => (error as Error).message.replace(/^E\w+: |, \w+( '.*)?$/gs, "");

export function showError({ message, hint }: ErrorData, label: Part = red("error:")): void {
  err.line(label, " ", hangingIndent(message, 2));
  err.line("  ", hangingIndent(hint, 2));
}
