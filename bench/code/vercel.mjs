import { experimental_codeModeTool as codeModeTool } from "@ai-sdk/code-mode";
import { createMCPClient } from "@ai-sdk/mcp";
import { createOpenAICompatible } from "@ai-sdk/openai-compatible";
import { isStepCount, streamText } from "ai";

export async function prepare({ urls, fetch, baseUrl }) {
  const tools = {};
  for (const [server, url] of Object.entries(urls)) {
    const client = await createMCPClient({ transport: { type: "http", url, fetch } });
    for (const [name, tool] of Object.entries(await client.tools())) {
      // The script is then the same for both.
      const execute = async (args, options) => (await tool.execute(args ?? {}, options)).structuredContent ?? null;
      tools[`${server}__${name}`] = { ...tool, execute, toModelOutput: undefined };
    }
  }
  const options = {
    model: createOpenAICompatible({ name: "m", baseURL: baseUrl, fetch })("m"),
    tools: { ...tools, run_code: codeModeTool() },
    experimental_toolCallers: Object.fromEntries(Object.keys(tools).map((name) => [name, ["run_code"]])),
    stopWhen: isStepCount(10),
  };
  return (prompt) => streamText({ ...options, prompt }).consumeStream();
}
