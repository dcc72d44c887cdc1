// A reply as server-sent events.

import { stringify } from "../json.ts";

/** A comment keeps proxies from closing a quiet stream. And some servers notice only by a write that a client has gone. */
const PING_MS = 500;

export interface Framing {
  headers?: Record<string, string>;
  /** What follows the last event. */
  last?: string;
}

/**
 * `write` is run at once, and never waits for the client. What gathers between two reads goes as one piece.
 * `gone` is aborted if the client leaves before the end.
 */
export function eventStream(
  write: (send: (event: object) => void) => Promise<void>,
  gone: AbortController,
  { headers, last = "" }: Framing,
): { response: Response; written: Promise<void> } {
  let [unsent, isOver] = ["", false];
  let wake: (() => void) | undefined;
  const add = (text: string) => {
    unsent += text;
    wake?.();
  };
  const pinging = setInterval(() => unsent || add(":\n\n"), PING_MS);
  const written = write((event) => add(`data: ${stringify(event)}\n\n`)).finally(() => {
    clearInterval(pinging);
    isOver = true;
    add(last);
  });
  const body = new ReadableStream<Uint8Array>({
    async pull(controller) {
      if (!unsent && !isOver) await new Promise<void>((resolve) => (wake = resolve));
      if (gone.signal.aborted) return controller.error(gone.signal.reason);
      if (unsent) controller.enqueue(new TextEncoder().encode(unsent));
      unsent = "";
      if (isOver) controller.close();
    },
    cancel: () => gone.abort(),
  });
  const own = {
    "content-type": "text/event-stream",
    "cache-control": "no-cache, no-transform",
    "x-accel-buffering": "no",
  };
  return { response: new Response(body, { headers: { ...own, ...headers } }), written };
}
