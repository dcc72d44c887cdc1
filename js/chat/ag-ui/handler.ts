// The route that an AG-UI client asks.

import type { ErrorData } from "../../error.ts";
import type { Members } from "../body.ts";
import { publicError, shown } from "../errors.ts";
import { begin, type Exchange, respond } from "../exchange.ts";
import { type ChatHandler, type ChatHandlerOptions, createHandler, type Protocol, type Served } from "../handler.ts";
import { decide, readRequest, seenOf } from "./request.ts";
import { AgUiWriter } from "./writer.ts";

/** AG-UI wants a mistake in a run's input to be the end of that run, and no failure of the request. */
const OF_THE_RUN = ["invalid_input", "unknown_interrupt", "thread_interrupted", "unknown_thread"];

export async function serveAgUi(served: Served, body: Members): Promise<Response> {
  const request = readRequest(body);
  const { threadId, runId, tools } = request;
  let exchange: Exchange;
  try {
    const asking = { ...served, thread: threadId, tools: tools.length > 0 ? tools : undefined };
    exchange = await begin(asking, (standing) => decide(request, served.runs, standing));
  } catch (thrown) {
    if (!OF_THE_RUN.includes((thrown as ErrorData)?.code)) throw thrown;
    return served.stream(async (send) => {
      send({ type: "RUN_STARTED", threadId, runId });
      send({ type: "RUN_ERROR", ...shown(thrown, served.onError) });
    }, {});
  }
  const seen = seenOf(request, exchange.plan.turn);
  return served.stream((send) => respond(exchange, seen, new AgUiWriter(send, request, exchange)), {});
}

const PROTOCOL: Protocol = {
  async route({ method }, served, readBody) {
    if (method !== "POST") throw publicError("An AG-UI run takes POST.", "method_not_allowed");
    return serveAgUi(served, await readBody());
  },
  refuse: (error, init) => Response.json({ error }, init),
};

/**
 * Answers an AG-UI client, such as CopilotKit.
 *
 * @example
 * export const POST = createAgUiHandler({ agent }).fetch;
 */
export function createAgUiHandler(options: ChatHandlerOptions): ChatHandler {
  return createHandler(PROTOCOL, options);
}
