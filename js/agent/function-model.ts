// The app's model function, made to look like a server that streams Chat Completions. So it gets the same timeouts,
// limits and fallbacks as any other model.

import { parse, stringify } from "../json.ts";
import { messageOf } from "../platform/errors.ts";
import type { ModelFunction, ModelReply, ModelRequest } from "./options.ts";

function chunk(piece: ModelReply) {
  const { content, reasoning, toolCalls, usage } = typeof piece === "string" ? { content: piece } : piece;
  const tool_calls = toolCalls?.map((call) => ({ ...call, arguments: call.arguments || {} }));
  return {
    choices: [{ delta: { content, reasoning, tool_calls } }],
    usage: usage && {
      prompt_tokens: usage.inputTokens,
      completion_tokens: usage.outputTokens,
      prompt_tokens_details: { cached_tokens: usage.cachedTokens },
    },
  };
}

async function* events(model: ModelFunction, request: ModelRequest) {
  try {
    const reply = await model(request);
    if (reply == null) throw new TypeError("the function returned nothing");
    const isStream = typeof reply === "object" && Symbol.asyncIterator in reply;
    for await (const piece of isStream ? reply : [reply]) yield stringify(chunk(piece));
    yield "[DONE]";
  } catch (thrown) {
    const isTooLong = (thrown as { code?: string } | undefined)?.code === "context_exceeded";
    yield stringify({ error: { message: messageOf(thrown), code: isTooLong && "context_length_exceeded" } });
  }
}

export function functionFetch(model: ModelFunction): typeof fetch {
  return async (_, init) => {
    const [unwanted, encoder] = [new AbortController(), new TextEncoder()];
    const source = events(model, { ...parse<ModelRequest>(init?.body as string), signal: unwanted.signal });
    const body = new ReadableStream({
      async pull(controller) {
        const { done, value } = await source.next();
        if (done) controller.close();
        else controller.enqueue(encoder.encode(`data: ${value}\n\n`));
      },
      cancel() {
        unwanted.abort();
        source.return().catch(() => {});
      },
    });
    return new Response(body, { headers: { "content-type": "text/event-stream" } });
  };
}
