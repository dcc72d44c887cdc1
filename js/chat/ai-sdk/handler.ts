// The routes that `DefaultChatTransport` asks.

import { noneIfUnknown } from "../agent.ts";
import type { Members } from "../body.ts";
import { publicError } from "../errors.ts";
import { type ChatHandler, type ChatHandlerOptions, createHandler, type Protocol, type Served } from "../handler.ts";
import { reconnect, sendMessages } from "./chat.ts";

const FRAMING = { headers: { "x-vercel-ai-ui-message-stream": "v1" }, last: "data: [DONE]\n\n" };

const noContent = () => new Response(null, { status: 204 });

export async function serveSend(served: Served, body: Members): Promise<Response> {
  return served.stream(await sendMessages(served, body), FRAMING);
}

export async function serveReconnect(served: Served, thread: string): Promise<Response> {
  const write = await reconnect({ ...served, thread });
  return write ? served.stream(write, FRAMING) : noContent();
}

export async function serveStop({ runs }: Served, thread: string): Promise<Response> {
  await runs.cancel({ thread }).catch(noneIfUnknown);
  return noContent();
}

/** From a path that ends in `/<id>/stream`. */
function threadIn(url: string): string | undefined {
  try {
    return decodeURIComponent(/\/([^/]+)\/stream\/?$/.exec(new URL(url).pathname)?.[1] ?? "") || undefined;
  } catch {
    throw publicError("The request is not valid: the chat's id in its path is not well encoded.");
  }
}

const PROTOCOL: Protocol = {
  async route({ method, url }, served, readBody) {
    if (method === "POST") return serveSend(served, await readBody());
    const thread = threadIn(url);
    if (thread && method === "GET") return serveReconnect(served, thread);
    if (thread && method === "DELETE") return serveStop(served, thread);
    throw publicError("A chat takes POST, or GET and DELETE at <id>/stream.", "method_not_allowed");
  },
  refuse: ({ message }, init) => new Response(message, init),
};

/**
 * Answers the AI SDK's `useChat`. The chat's id is the thread.
 *
 * @example
 * export const POST = createChatHandler({ agent }).fetch;
 */
export function createChatHandler(options: ChatHandlerOptions): ChatHandler {
  return createHandler(PROTOCOL, options);
}
