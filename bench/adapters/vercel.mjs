import { createMCPClient } from "@ai-sdk/mcp";
import { chatRoute, textLoop } from "./stream-text.mjs";

export async function open({ servers, baseUrl }) {
  const tools = {};
  async function connect([server, url]) {
    // workerd refuses its default, which is "error".
    const client = await createMCPClient({ transport: { type: "http", url, redirect: "follow" } });
    for (const [name, tool] of Object.entries(await client.tools())) tools[`${server}_${name}`] = tool;
    return client;
  }
  const clients = await Promise.all(Object.entries(servers).map(connect));
  return {
    names: Object.keys(tools),
    call: (name, args) => tools[name].execute(args, { toolCallId: "c", messages: [] }),
    run: textLoop(baseUrl, tools),
    chat: chatRoute(baseUrl, tools),
    close: () => Promise.all(clients.map((client) => client.close())),
  };
}
