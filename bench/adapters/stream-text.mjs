import { createOpenAICompatible } from "@ai-sdk/openai-compatible";
import { convertToModelMessages, isStepCount, streamText } from "ai";

/** The AI SDK's tool loop. */
export function textLoop(baseURL, tools) {
  const model = createOpenAICompatible({ name: "mock", baseURL })("mock");
  return async (prompt, onToken) => {
    for await (const text of streamText({ model, tools, prompt, stopWhen: isStepCount(12) }).textStream) onToken(text);
  };
}

/** The same behind `useChat`, as the AI SDK's own route. */
export function chatRoute(baseURL, tools) {
  const model = createOpenAICompatible({ name: "mock", baseURL })("mock");
  return async (request) => {
    const messages = await convertToModelMessages((await request.json()).messages);
    return streamText({ model, tools, messages, stopWhen: isStepCount(12) }).toUIMessageStreamResponse();
  };
}
