// A Worker's bindings, made to look like `fetch`.

import { messageOf } from "./errors.ts";
import type { Runtime } from "./runtime.ts";

/** The part of Cloudflare's `Ai` that is used. */
export interface AiBinding {
  run(model: never, inputs: never, options: never): Promise<unknown>;
}

const STATUS_OF_CODE: Record<string, number> = { 3007: 408, 3008: 408, 3036: 429, 3040: 429 };

export function aiFetch(binding: AiBinding): typeof fetch {
  return async (url, init) => {
    const model = String(url).split("/run/")[1];
    const options = { returnRawResponse: true, signal: init?.signal };
    try {
      const reply = await binding.run(model as never, JSON.parse(init?.body as string) as never, options as never);
      if (reply instanceof Response) return reply;
      if (!(reply instanceof ReadableStream)) return Response.json(reply);
      return new Response(reply, { headers: { "content-type": "text/event-stream" } });
    } catch (thrown) {
      const message = messageOf(thrown);
      const code = (thrown as { code?: number } | undefined)?.code ?? /\b\d{4}\b/.exec(message)?.[0];
      return Response.json({ error: { message } }, { status: STATUS_OF_CODE[String(code)] ?? 400 });
    }
  };
}

export function bound(runtime: Runtime, name: string, isAi: boolean): Runtime | undefined {
  const binding = (runtime.env as Record<string, AiBinding & { fetch: typeof fetch }> | undefined)?.[name];
  if (typeof binding?.[isAi ? "run" : "fetch"] !== "function") return;
  return { ...runtime, fetch: isAi ? aiFetch(binding) : (url, init) => binding.fetch(url, init) };
}
