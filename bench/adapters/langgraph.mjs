import { END, MemorySaver, MessagesAnnotation, START, StateGraph } from "@langchain/langgraph";
import { ToolNode, toolsCondition } from "@langchain/langgraph/prebuilt";
import { MCPAdapter } from "@langchain/mcp-adapters";
import { ChatOpenAI } from "@langchain/openai";

export async function open({ servers, baseUrl, saved }) {
  const mcp = new MCPAdapter({
    servers: Object.fromEntries(Object.entries(servers).map(([name, url]) => [name, { url }])),
  });
  const tools = await mcp.listTools();
  let graph;
  /** With no checkpointer, the app keeps the messages. */
  let history = [];
  function build() {
    const model = new ChatOpenAI({ model: "mock", apiKey: "none", configuration: { baseURL: baseUrl } }).bindTools(
      tools,
    );
    return new StateGraph(MessagesAnnotation)
      .addNode("agent", async ({ messages }, config) => ({ messages: [await model.invoke(messages, config)] }))
      .addNode("tools", new ToolNode(tools))
      .addEdge(START, "agent")
      .addConditionalEdges("agent", toolsCondition, ["tools", END])
      .addEdge("tools", "agent")
      .compile({ checkpointer: saved ? new MemorySaver() : undefined });
  }
  return {
    names: tools.map((tool) => tool.name),
    call: (name, args) => tools.find((tool) => tool.name === name).invoke(args),
    async run(prompt, onToken) {
      graph ??= build();
      const stream = await graph.stream({ messages: [{ role: "user", content: prompt }] }, { streamMode: "messages" });
      for await (const [chunk, meta] of stream) if (meta.langgraph_node === "agent" && chunk.text) onToken(chunk.text);
    },
    async goOn(messages, onToken) {
      graph ??= build();
      const options = {
        streamMode: saved ? ["messages"] : ["messages", "values"],
        configurable: { thread_id: "long" },
      };
      for await (const [mode, data] of await graph.stream({ messages: [...history, ...messages] }, options)) {
        if (mode === "values") history = data.messages;
        else if (data[1].langgraph_node === "agent" && data[0].text) onToken(data[0].text);
      }
    },
    close: () => mcp.close(),
  };
}
