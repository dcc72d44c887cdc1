// `waypost/chat`: an agent behind the AI SDK's `useChat`, or behind an AG-UI client. It has no wasm.
//
// A request passes through these files in turn. The folders `ai-sdk` and `ag-ui` have the first and the last of them.
//
// 1. `request.ts` reads what the client sent, and holds it against the thread's `turns.ts` to choose a `plan.ts`.
// 2. `exchange.ts` begins the plan's run, and hands its events to `reply.ts`.
// 3. That tells a `writer.ts` whatever the client has not yet seen.

export { createAgUiHandler } from "./ag-ui/handler.ts";
export type { ChatAgent } from "./agent.ts";
export { answering } from "./ai-sdk/answering.ts";
export { createChatHandler } from "./ai-sdk/handler.ts";
export { toUiMessages } from "./ai-sdk/messages.ts";
export { type ChatTransportOptions, chatTransport } from "./ai-sdk/transport.ts";
export type { ChatData, ChatMessage, ChatMetadata } from "./ai-sdk/types.ts";
export type { ChatHandler, ChatHandlerOptions } from "./handler.ts";
