// What both protocols' handlers do round their own work: options, the body, the agent, and refusals.

import { anything, callable, flag } from "../check/kinds.ts";
import { mistake } from "../check/mistake.ts";
import { optionsReader } from "../check/options.ts";
import type { ErrorData, WaypostError } from "../error.ts";
import { parse } from "../json.ts";
import { cappedText } from "../request-body.ts";
import { type ChatAgent, runsOf } from "./agent.ts";
import { type Members, objectAt } from "./body.ts";
import { publicError, shown } from "./errors.ts";
import type { Asking } from "./exchange.ts";
import { eventStream, type Framing } from "./sse.ts";

/** For {@link createChatHandler} and {@link createAgUiHandler}. */
export interface ChatHandlerOptions {
  /** A function is asked for each request. It can give a `Response` to refuse one. */
  agent: ChatAgent | ((request: Request) => ChatAgent | Response | Promise<ChatAgent | Response>);
  /** The `context` of each turn. Nothing that a client sends takes its place. */
  context?: (request: Request) => object | undefined | Promise<object | undefined>;
  /** The run goes on when its client has gone. Default: it is cancelled. */
  detach?: boolean;
  /** Default: 8 MiB. */
  maxBodyBytes?: number;
  /** Hears of each failure, and may give the words that the end user is shown. Default: `console.error`. */
  onError?: (error: WaypostError) => unknown;
}

/** Made by {@link createChatHandler} or {@link createAgUiHandler}. */
export interface ChatHandler {
  /** It is bound, so it can be passed on. */
  fetch(request: Request): Promise<Response>;
}

/** A request, as a protocol's routes take it. They reject with what comes before the reply. */
export interface Served extends Omit<Asking, "thread"> {
  /** Gives the response whose events `write` sends. */
  stream(write: (send: (event: object) => void) => Promise<void>, framing: Framing): Response;
}

/** `keepAlive` is given the writing of the reply, which outlasts the handler. */
export function serving(
  request: Request,
  asking: Omit<Asking, "thread" | "signal">,
  keepAlive?: (task: Promise<void>) => void,
): Served {
  const gone = new AbortController();
  // A `Request` that nothing refers to may be collected, and its signal is then never aborted.
  const leave = () => gone.abort(request.signal.reason);
  if (request.signal.aborted) leave();
  request.signal.addEventListener("abort", leave);
  return {
    ...asking,
    signal: gone.signal,
    stream(write, framing) {
      const { response, written } = eventStream(write, gone, framing);
      const released = written.finally(() => request.signal.removeEventListener("abort", leave));
      keepAlive?.(released);
      return response;
    },
  };
}

const DEFAULT_BODY_BYTES = 8 << 20;

const STATUSES: Partial<Record<ErrorData["code"], number>> = {
  invalid_input: 400,
  forbidden: 403,
  not_found: 404,
  unknown_thread: 404,
  method_not_allowed: 405,
  thread_busy: 409,
  thread_interrupted: 409,
  thread_sealed: 409,
  body_too_large: 413,
  key_reused: 422,
  rate_limited: 429,
  overloaded: 503,
};

export function parseBody(text: string): Members {
  let body: unknown;
  try {
    body = parse(text);
  } catch {
    throw publicError("The request is not valid: its body is not JSON.");
  }
  return objectAt(body, "its body");
}

async function readBody(request: Request, maxBytes: number): Promise<Members> {
  // Another site's form can post any text with the user's cookies, but cannot call it JSON.
  if (request.headers.has("origin") && !request.headers.get("content-type")?.startsWith("application/json")) {
    throw publicError("The request is not valid: its content type must be application/json.");
  }
  return parseBody(
    await cappedText(request, maxBytes, () => publicError("The message is too large.", "body_too_large")),
  );
}

const readOptions = /* @__PURE__ */ optionsReader<ChatHandlerOptions>({
  agent: anything,
  context: callable,
  detach: flag,
  maxBodyBytes(value, path) {
    if (!Number.isSafeInteger(value) || (value as number) < 1) throw mistake(path, "must be a count of bytes");
  },
  onError: callable,
});

export interface Protocol {
  route(request: Request, served: Served, readBody: () => Promise<Members>): Promise<Response>;
  /** In the form that its client shows. */
  refuse(error: { code: string; message: string }, init: ResponseInit): Response;
}

export function createHandler(protocol: Protocol, options: ChatHandlerOptions): ChatHandler {
  const { agent, context, detach, onError, maxBodyBytes = DEFAULT_BODY_BYTES } = readOptions(options);
  if (typeof agent !== "function") runsOf(agent);
  return {
    async fetch(request) {
      try {
        const own = typeof agent === "function" ? await agent(request) : agent;
        if (own instanceof Response) return own;
        const asking = { runs: runsOf(own), context: () => context?.(request), detach, onError };
        return await protocol.route(request, serving(request, asking), () => readBody(request, maxBodyBytes));
      } catch (thrown) {
        const error = shown(thrown, request.signal.aborted ? () => {} : onError);
        return protocol.refuse(error, { status: STATUSES[error.code] ?? 500 });
      }
    },
  };
}
