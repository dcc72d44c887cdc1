// The work that every graph engine is given, with no MCP and no model.

import { check } from "./check.mjs";

const content = "x".repeat(200);
const one = () => ({ count: 1 });
let chat;

async function countTo100(adapter, builder, request) {
  const run = adapter.runner(builder, request);
  for (let done = 0; done < request.times; done++) check("the count", (await run({ count: 0 })).count, 100);
}

export const graphWork = {
  steps(adapter, request) {
    const { START, END } = adapter;
    const next = (state) => (state.count < 100 ? "step" : END);
    const builder = adapter.counter().addNode("step", one).addEdge(START, "step").addConditionalEdges("step", next);
    return countTo100(adapter, builder, request);
  },

  fanOut(adapter, request) {
    const spread = () => Array.from({ length: 100 }, (_, index) => new adapter.Send("work", { index }));
    return countTo100(
      adapter,
      adapter.counter().addNode("work", one).addConditionalEdges(adapter.START, spread),
      request,
    );
  },

  /** Takes turns of two messages on one thread, until it has `messages`. With `afresh`, the thread is a new one. */
  async chat(adapter, request) {
    const reply = () => ({ messages: [{ role: "assistant", content }] });
    if (request.afresh || !chat) {
      const builder = adapter.conversation(request).addNode("reply", reply).addEdge(adapter.START, "reply");
      chat = { say: adapter.thread(builder), length: 0 };
    }
    while (chat.length < request.messages) {
      chat.length += 2;
      check("messages", (await chat.say({ messages: [{ role: "user", content }] })).messages.length, chat.length);
    }
  },
};
