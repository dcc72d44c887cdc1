// What an end user is told of a failure. An error's own words are for programmers, and may name hosts, keys or code.

import { type ErrorData, report, WaypostError } from "../error.ts";

type Code = ErrorData["code"];

/** Gives the words for the end user, or nothing to keep the usual ones. */
export type OnError = (error: WaypostError) => unknown;

const BUSY = "The assistant is busy. Please try again in a moment.";

const MESSAGES: Partial<Record<Code, string>> = {
  aborted: "This was stopped.",
  approval_refused: "This was refused.",
  body_too_large: "The message is too large.",
  context_exceeded: "This chat is too long. Please start a new one.",
  forbidden: "You are not allowed to do this.",
  invalid_input: "The request is not valid.",
  limit_exceeded: "A limit was reached.",
  login_required: "A login is needed first.",
  model_error: "The model could not answer. Please try again.",
  outcome_unknown: "This may or may not have taken effect.",
  overloaded: BUSY,
  rate_limited: BUSY,
  thread_busy: BUSY,
  thread_sealed: "This chat is closed.",
  timeout: "This took too long.",
  unauthorized: "Access was refused.",
  unknown_thread: "There is no such chat.",
};

/** An error whose words are for the end user. */
export const publicError = (message: string, code: Code = "invalid_input") =>
  new WaypostError({ code, message, hint: "", data: PUBLIC });

// A server's error carries the server's own `data`, so the mark is an object that no JSON can be.
const PUBLIC = { isPublic: true };

export const isPublic = (error: Partial<ErrorData> | undefined) => error?.data === PUBLIC;

export const messageByCode = (code: string | undefined): string =>
  (Object.hasOwn(MESSAGES, code ?? "") && MESSAGES[code as Code]) || "Something went wrong. Please try again.";

export const endUserMessage = (error: Partial<ErrorData>): string =>
  (isPublic(error) && error.message) || messageByCode(error.code);

/** What a client is shown of `thrown`. The app hears of it too, unless it is the client's own mistake. */
export function shown(thrown: unknown, onError: OnError = report): { code: Code; message: string } {
  const error =
    thrown instanceof WaypostError
      ? thrown
      : new WaypostError({ code: "hook_failed", message: "the app's code threw", hint: "See `cause`.", cause: thrown });
  let own: unknown;
  try {
    if (!isPublic(error)) own = onError(error);
  } catch (failure) {
    report(failure);
  }
  return { code: error.code, message: typeof own === "string" ? own : endUserMessage(error) };
}
