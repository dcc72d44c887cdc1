import { readEvents } from "./events.mjs";

async function ask(baseUrl, messages, tools, onToken) {
  const body = JSON.stringify({ model: "mock", stream: true, messages, tools });
  const reply = { role: "assistant", content: "", tool_calls: [] };
  await readEvents(await fetch(`${baseUrl}/chat/completions`, { method: "POST", body }), ({ choices }) => {
    const { content, tool_calls = [] } = choices[0]?.delta ?? {};
    if (content) {
      reply.content += content;
      onToken(content);
    }
    for (const call of tool_calls) {
      if (call.id) reply.tool_calls[call.index] = call;
      else reply.tool_calls[call.index].function.arguments += call.function.arguments;
    }
  });
  return reply;
}

/** A tool loop written by hand. `routes` maps each name to its `tool`. */
export const handWrittenLoop = (baseUrl, routes, call) => async (prompt, onToken) => {
  const tools = [...routes].map(([name, { tool }]) => ({
    type: "function",
    function: { name, description: tool.description, parameters: tool.inputSchema },
  }));
  const answer = async ({ id, function: { name, arguments: args } }) => ({
    role: "tool",
    tool_call_id: id,
    content: (await call(name, JSON.parse(args))).content[0].text,
  });
  for (const messages = [{ role: "user", content: prompt }]; ; ) {
    const reply = await ask(baseUrl, messages, tools, onToken);
    if (reply.tool_calls.length === 0) return;
    messages.push(reply, ...(await Promise.all(reply.tool_calls.map(answer))));
  }
};
