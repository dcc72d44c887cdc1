import assert from "node:assert/strict";
import { checkTools, halves, jsonText, sign, words } from "./rules.mjs";

function said(content) {
  const blocks = typeof content === "string" ? [{ text: content }] : content;
  const images = blocks.flatMap((block) => block.image_url?.split(",")[1] ?? []);
  return { text: blocks.map((block) => block.text ?? "").join(""), images };
}

function read(body) {
  const tools = body.tools?.map(({ name, parameters, strict }) => {
    assert.equal(strict, false, "the schema is not fit for strict mode");
    return { name, schema: parameters };
  });
  checkTools(tools ?? [], 128);
  const [messages, reasoned] = [[], new Set()];
  for (const [place, item] of body.input.entries()) {
    const [, turn] = item.id?.split("_") ?? [];
    if (item.type === "reasoning") {
      assert.equal(item.encrypted_content, sign(item.id), "the encrypted content could not be verified");
      assert.ok(body.input[place + 1]?.id, "reasoning was provided without its required following item");
      reasoned.add(turn);
    } else if (turn?.endsWith("r")) assert.ok(reasoned.has(turn), "provided without its required reasoning item");
    if (item.type === "function_call") {
      if (messages.at(-1).role !== "assistant") messages.push({ role: "assistant", ...said("") });
      messages.at(-1).calls ??= [];
      messages.at(-1).calls.push({ id: item.call_id, name: item.name, args: JSON.parse(item.arguments) });
    } else if (item.call_id) messages.push({ role: "tool", id: item.call_id, ...said(item.output) });
    else if (item.role) messages.push({ role: item.role, ...said(item.content) });
    if (item.id?.startsWith("msg")) assert.equal(item.phase, "commentary", "the phase was lost");
  }
  return { system: body.instructions, tools, messages, fixed: [body.instructions, body.tools], history: body.input };
}

function write({ text, reasoning, calls, isCut }, body) {
  const [turn, events] = [`${body.input.length}${reasoning ? "r" : ""}`, []];
  let output_index = 0;
  const add = (item, begun, type, pieces) => {
    events.push({ type: "response.output_item.added", output_index, item: { ...item, ...begun } });
    events.push(...pieces.map((delta) => ({ type: `response.${type}.delta`, output_index, delta })));
    events.push({ type: "response.output_item.done", output_index: output_index++, item });
  };
  if (reasoning) {
    const [id, summary] = [`rs_${turn}`, [{ type: "summary_text", text: reasoning }]];
    const item = { type: "reasoning", id, summary, encrypted_content: sign(id) };
    add(item, { encrypted_content: "partial" }, "reasoning_summary_text", words(reasoning));
  }
  if (text) {
    const content = [{ type: "output_text", text, annotations: [] }];
    const item = { type: "message", id: `msg_${turn}`, role: "assistant", phase: "commentary", content };
    add(item, { content: [] }, "output_text", words(text));
  }
  for (const [index, [name, args]] of calls.entries()) {
    const ids = { id: `fc_${turn}_${index}`, call_id: `call_${turn}_${index}` };
    const item = { type: "function_call", ...ids, name, arguments: jsonText(args) };
    add(item, { arguments: "" }, "function_call_arguments", halves(item.arguments));
  }
  const usage = { input_tokens: 10, output_tokens: 2, input_tokens_details: { cached_tokens: 4 } };
  const status = isCut ? "incomplete" : "completed";
  return [...events, { type: `response.${status}`, response: { status, usage, error: null } }];
}

export const responses = {
  path: /^\/responses$/,
  read,
  write,
  overloaded: { type: "response.failed", response: { error: { code: "server_error", message: "Try later" } } },
  tooLong: { error: { code: "context_length_exceeded", message: "Your input exceeds the context window" } },
};
