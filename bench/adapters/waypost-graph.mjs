import { StateGraph } from "waypost";

export { END, memoryStore, Send, START, StateGraph } from "waypost";

export const counter = () => new StateGraph({ count: "sum" });
export const conversation = () => new StateGraph({ messages: "messages" });

/** Gives a function from an input to the final state, on a new thread each time. */
export function runner(builder, { saved }) {
  const graph = builder.compile({ maxSteps: 200 });
  let runs = 0;
  return async (input) => (await graph.invoke(input, saved ? { thread: `t${runs++}` } : {})).state;
}

/** The same, on one thread. */
export function thread(builder) {
  const graph = builder.compile();
  return async (input) => (await graph.invoke(input, { thread: "t" })).state;
}
