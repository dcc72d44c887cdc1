import { connect, createAgent } from "waypost";
import { codeMode } from "waypost/code";

export async function prepare({ urls, fetch, baseUrl, way }) {
  const mcpServers = Object.fromEntries(Object.entries(urls).map(([name, url]) => [name, { url }]));
  const hub = await connect({ mcpServers, model: { provider: "openai-compatible", baseUrl, model: "m" } }, { fetch });
  // The peer cannot ask for an approval.
  const agent = createAgent({
    hub,
    approval: "never",
    ...(way === "script" ? { code: codeMode() } : { largeResults: false }),
  });
  return async (task) => {
    const on = { thread: crypto.randomUUID() };
    await agent.invoke(task, on);
    await agent.deleteThread(on);
  };
}
