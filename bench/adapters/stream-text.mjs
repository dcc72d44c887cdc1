import { createOpenAICompatible } from "@ai-sdk/openai-compatible";
import { isStepCount, streamText } from "ai";

/** The AI SDK's tool loop. */
export function textLoop(baseURL, tools) {
  const model = createOpenAICompatible({ name: "mock", baseURL })("mock");
  return async (prompt, onToken) => {
    for await (const text of streamText({ model, tools, prompt, stopWhen: isStepCount(12) }).textStream) onToken(text);
  };
}
