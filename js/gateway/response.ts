// The core's reply as a `Response`: see `src/bindings/gateway.rs`.

import type { CoreEvents } from "#glue";
import type { ResponseClass } from "../node/serve.ts";
import { onAbort } from "../signal.ts";

export type Reply = [status: number, headers: string, body: string | CoreEvents | null];

/** Servers tell that a client has gone by cancelling the body, or by the request's signal, or by both. */
function bodyOf(events: CoreEvents, request: Request): ReadableStream<Uint8Array> {
  let isOpen = true;
  const end = () => {
    if (!isOpen) return;
    isOpen = false;
    stopListening();
    events.free();
  };
  const stopListening = onAbort(request.signal, end);
  if (request.signal.aborted) end();
  return new ReadableStream({
    async pull(controller) {
      const piece: string | undefined = isOpen ? await events.next() : undefined;
      // A `Request` that nothing refers to may be collected, and its signal is then never aborted.
      if (!isOpen) return controller.error(request.signal.reason);
      if (piece !== undefined) return controller.enqueue(new TextEncoder().encode(piece));
      end();
      controller.close();
    },
    cancel: end,
  });
}

/** @internal */
export function responseOf([status, headers, body]: Reply, request: Request, responseClass: ResponseClass): Response {
  const init = { status, headers: JSON.parse(headers) as [string, string][] };
  return new responseClass(typeof body === "string" || body === null ? body : bodyOf(body, request), init);
}
