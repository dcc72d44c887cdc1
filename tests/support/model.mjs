// A scripted model behind the Chat Completions API.

import { allowPages, bodyOf, serve } from "./common.mjs";

/** `script` gets the request's messages, and gives the text of an answer or a list of `[tool, arguments]`. */
export async function scriptedModel(t, script) {
  const requests = [];
  const baseUrl = await serve(t, async (request, response) => {
    if (allowPages(request, response)) return;
    const body = JSON.parse(await bodyOf(request));
    requests.push({ ...body, headers: request.headers });
    const reply = await script(body.messages, response);
    if (response.headersSent) return;
    const send = (chunk) => response.write(`data: ${JSON.stringify(chunk)}\n\n`);
    const delta = (delta, finish_reason = null) => send({ choices: [{ index: 0, delta, finish_reason }] });
    response.writeHead(200, { "content-type": "text/event-stream" });
    if (typeof reply === "string") for (const content of reply.split(/(?= )/)) delta({ content });
    for (const [index, [name, args]] of Array.isArray(reply) ? reply.entries() : []) {
      const json = typeof args === "string" ? args : JSON.stringify(args);
      const id = `call_${body.messages.length}_${index}`;
      delta({ tool_calls: [{ index, id, type: "function", function: { name, arguments: json.slice(0, 3) } }] });
      delta({ tool_calls: [{ index, function: { arguments: json.slice(3) } }] });
    }
    delta({}, typeof reply === "string" ? "stop" : "tool_calls");
    send({ choices: [], usage: { prompt_tokens: 10, completion_tokens: 2 } });
    response.end("data: [DONE]\n\n");
  });
  return { requests, config: { provider: "openai-compatible", baseUrl, model: "scripted" } };
}

/** The main job. The number in the note can only have come from the first tool's result. */
export function countThenNote(messages) {
  const results = messages.filter(({ role }) => role === "tool");
  if (results.length === 0) return [["orders__count", {}]];
  const { count } = JSON.parse(results[0].content);
  return results.length === 1
    ? [["notes__append", { name: "today", text: `${count} orders` }]]
    : `I noted ${count} orders.`;
}
