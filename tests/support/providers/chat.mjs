import assert from "node:assert/strict";
import { checkTools, halves, jsonText, words } from "./rules.mjs";

function read(body) {
  const tools = body.tools?.map(({ function: { name, parameters } }) => ({ name, schema: parameters }));
  assert.notEqual(tools?.length, 0, "an empty list of tools");
  checkTools(tools ?? [], 128);
  const system = body.messages.find(({ role }) => role === "system")?.content;
  const messages = body.messages.slice(system ? 1 : 0).map(({ role, content, tool_calls, tool_call_id }) => {
    assert.ok(role === "user" || typeof content === "string", "only a user's message can hold images");
    const blocks = typeof content === "string" ? [{ text: content }] : content;
    const calls = tool_calls?.map(({ id, function: call }) => {
      assert.ok(id.length <= 40, "the call id is too long");
      return { id, name: call.name, args: JSON.parse(call.arguments) };
    });
    const images = blocks.flatMap((block) => block.image_url?.url.split(",")[1] ?? []);
    return { role, text: blocks.map((block) => block.text ?? "").join(""), images, calls, id: tool_call_id };
  });
  return { system, tools, messages, fixed: [body.tools], history: body.messages };
}

const usage = { prompt_tokens: 10, completion_tokens: 2, prompt_tokens_details: { cached_tokens: 4 } };
const delta = (delta, finish_reason = null) => ({ choices: [{ index: 0, delta, finish_reason }] });

export const chat = {
  path: /^\/chat\/completions$/,
  read,
  write: ({ text, reasoning, calls, isCut }) => [
    ...words(reasoning).map((reasoning_content) => delta({ reasoning_content })),
    ...words(text).map((content) => delta({ content })),
    // Ids that are no use to any other provider, and the same in every turn.
    ...calls.flatMap(([name, args], index) => [
      delta({ tool_calls: [{ index, id: `functions.call:${index}`, function: { name, arguments: "" } }] }),
      ...halves(jsonText(args)).map((piece) => delta({ tool_calls: [{ index, function: { arguments: piece } }] })),
    ]),
    delta({}, isCut ? "length" : calls.length ? "tool_calls" : "stop"),
    { choices: [], usage },
    "[DONE]",
  ],
  overloaded: { error: { type: "server_error", message: "Try later" } },
  tooLong: { error: { code: "context_length_exceeded", message: "Too long" } },
};

/** In the older of its two formats. */
export const workersAi = {
  ...chat,
  path: /^\/run\/strict$/,
  write: ({ text, reasoning, calls, isCut }) => [
    ...words(reasoning).map((reasoning) => delta({ reasoning })),
    ...words(text).map((response) => ({ response })),
    { response: null, tool_calls: calls.map(([name, args]) => ({ name, arguments: args })) },
    { response: "", tool_calls: [{ id: null, function: { name: null, arguments: null } }], usage },
    ...(isCut ? [delta({}, "length")] : []),
    "[DONE]",
  ],
  tooLong: { errors: [{ code: 5021, message: "The tokens exceeded this model context window limit" }] },
};
