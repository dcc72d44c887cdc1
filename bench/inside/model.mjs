const event = (id, delta, finish_reason = null, usage) => {
  const choices = [{ index: 0, delta, finish_reason }];
  return `data: ${JSON.stringify({ id, object: "chat.completion.chunk", created: 1, model: "mock", choices, usage })}\n\n`;
};

/** The events of one Chat Completions reply: some tokens, then perhaps a call of `tool` in small pieces. */
export function scriptedReply(round, tokens, tool) {
  const deltas = [{ role: "assistant", content: "" }];
  for (let token = 0; token < tokens; token++) deltas.push({ content: `tok${token} ` });
  if (tool) {
    const call = { index: 0, id: `call_${round}`, type: "function", function: { name: tool, arguments: "" } };
    const pieces = JSON.stringify({ query: "hello world" }).match(/.{1,6}/g);
    deltas.push(
      ...[call, ...pieces.map((piece) => ({ index: 0, function: { arguments: piece } }))].map((each) => ({
        tool_calls: [each],
      })),
    );
  }
  const [id, usage] = [`chatcmpl-${round}`, { prompt_tokens: 1, completion_tokens: tokens, total_tokens: tokens + 1 }];
  return [
    ...deltas.map((delta) => event(id, delta)),
    event(id, {}, tool ? "tool_calls" : "stop", usage),
    "data: [DONE]\n\n",
  ];
}
