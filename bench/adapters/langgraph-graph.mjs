import {
  Annotation,
  MemorySaver,
  MessagesAnnotation,
  MessagesDeltaValue,
  StateGraph,
  StateSchema,
} from "@langchain/langgraph";

export { END, Send, START } from "@langchain/langgraph";

const config = { recursionLimit: 200, configurable: { thread_id: "t" } };

export const counter = () =>
  new StateGraph(Annotation.Root({ count: Annotation({ reducer: (a, b) => a + b, default: () => 0 }) }));

export const conversation = ({ deltas }) =>
  new StateGraph(deltas ? new StateSchema({ messages: MessagesDeltaValue }) : MessagesAnnotation);

/** Gives a function from an input to the final state, on a new thread each time. */
export function runner(builder, { saved }) {
  const graph = builder.compile();
  return (input) => {
    if (saved) graph.checkpointer = new MemorySaver();
    return graph.invoke(input, config);
  };
}

/** The same, on one thread. */
export function thread(builder) {
  const graph = builder.compile({ checkpointer: new MemorySaver() });
  return (input) => graph.invoke(input, config);
}
