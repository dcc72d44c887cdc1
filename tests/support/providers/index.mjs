// Scripted models behind each provider's API, which refuse what the provider is known to refuse.

import assert from "node:assert/strict";
import { bodyOf, serve } from "../common.mjs";
import { anthropic } from "./anthropic.mjs";
import { chat, workersAi } from "./chat.mjs";
import { gemini } from "./gemini.mjs";
import { responses } from "./responses.mjs";
import { checkPairs } from "./rules.mjs";

export const PROVIDERS = { openai: responses, "openai-compatible": chat, anthropic, gemini, "workers-ai": workersAi };

export const sse = (events) =>
  events.map((event) => `data: ${typeof event === "string" ? event : JSON.stringify(event)}\n\n`).join("");

/**
 * `script` is a list of replies, or a function of the request in a form common to all providers. A reply is text,
 * `{ text, reasoning, calls: [[tool, arguments]], isCut }`, `{ events, hangs }` or `{ status, body, headers }`.
 */
export async function strictModel(t, provider, script) {
  const [api, requests] = [PROVIDERS[provider], []];
  const baseUrl = await serve(t, async (request, response) => {
    const text = await bodyOf(request);
    const refuse = ({ status, body = {}, headers }) => response.writeHead(status, headers).end(JSON.stringify(body));
    let reply;
    try {
      assert.match(request.url, api.path);
      const body = JSON.parse(text);
      const seen = { ...api.read(body, request.headers), body, text, headers: request.headers };
      checkPairs(seen.messages);
      requests.push(seen);
      reply = await (Array.isArray(script) ? script[requests.length - 1] : script(seen));
      assert.notEqual(reply, undefined, "the script has ended");
      if (reply.status) return refuse(reply);
      if (!reply.events)
        reply = { events: api.write({ calls: [], ...(typeof reply === "string" ? { text: reply } : reply) }, body) };
    } catch (error) {
      return refuse({ status: 400, body: { error: { message: error.message } } });
    }
    response.writeHead(200, { "content-type": "text/event-stream" }).write(sse(reply.events));
    if (!reply.hangs) response.end();
  });
  return { api, requests, config: { provider, baseUrl, model: "strict", apiKey: "key-of-the-test" } };
}

export const resultsIn = (request) => request.messages.filter(({ role }) => role === "tool").map(({ text }) => text);
export const toolsIn = (request) => (request.tools ?? []).map(({ name }) => name);

/** Each request must begin with all of the one before. */
export function assertOnlyAppended(requests) {
  for (const [place, { fixed, history }] of requests.slice(0, -1).entries()) {
    const next = requests[place + 1];
    assert.equal(JSON.stringify([next.fixed, next.history.slice(0, history.length)]), JSON.stringify([fixed, history]));
  }
}
