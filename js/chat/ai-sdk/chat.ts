// What `useChat` can ask, whether over HTTP or through a transport.

import type { Members } from "../body.ts";
import { type Asking, begin, type Exchange, respond } from "../exchange.ts";
import { look } from "../plan.ts";
import { type ClientReply, decide, readReply, readRequest } from "./request.ts";
import type { Chunk } from "./types.ts";
import { UiMessageWriter } from "./writer.ts";

/** Writes the reply of a request that has been taken. */
export type Writing = (send: (chunk: Chunk) => void) => Promise<void>;

function writing(exchange: Exchange, { seen, calls }: ClientReply): Writing {
  return (send) => respond(exchange, seen, new UiMessageWriter(send, exchange, calls));
}

export async function sendMessages(asking: Omit<Asking, "thread">, body: Members): Promise<Writing> {
  const request = readRequest(body);
  const exchange = await begin({ ...asking, thread: request.thread }, (standing) => decide(request, standing));
  // After a message of the user's, the client begins a reply of its own.
  return writing(exchange, request.drafts.length === 0 ? request.reply : readReply(undefined));
}

/** The whole of the reply that is being written, if one is. The client clears its own copy first. */
export async function reconnect(asking: Asking): Promise<Writing | undefined> {
  const exchange = await begin(asking, look);
  return exchange.events && writing(exchange, readReply(undefined));
}
