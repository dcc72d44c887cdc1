// The AI SDK's shapes, as far as they are used here. They are written out so that nobody needs `ai` for their types.

import type { Interrupt, ThreadInfo } from "../../graph/run.ts";
import type { Usage } from "../../graph/state.ts";

/** The `metadata` of a reply. */
export interface ChatMetadata {
  status?: ThreadInfo["status"];
  usage?: Usage;
  /** What the thread waits for, if this is the last message. `answering` answers one. */
  interrupts?: Interrupt[];
  /** Why it failed, in a message from `toUiMessages`. A failure that is streamed is the chat's `error`. */
  error?: string;
}

/** The `data-` parts of a reply. They are only streamed, and the thread does not keep them. */
export type ChatData = {
  /** What the sub-agent of a call has said in its latest step, and the tools that it has called. */
  agent: { toolCallId: string; name: string; text: string; tools: string[] };
  /** What the app's code gave `ctx.emit`. */
  custom: unknown;
};

type Denial = { id: string; approved: false };

export type ToolPart = ({ type: `tool-${string}` } | { type: "dynamic-tool"; toolName: string }) & {
  toolCallId: string;
  input: unknown;
  providerExecuted: boolean;
} & (
    | { state: "input-available" }
    | { state: "approval-requested"; approval: { id: string } }
    | { state: "output-available"; output: unknown }
    | { state: "output-error"; errorText: string }
    | { state: "output-denied"; approval: Denial }
  );

export type Part =
  | { type: "step-start" }
  | { type: "text" | "reasoning"; text: string; state?: "done" }
  | { type: "file"; mediaType: string; url: string; filename?: string }
  | ToolPart;

/** A `UIMessage` of the AI SDK's. */
export interface ChatMessage {
  id: string;
  role: "user" | "assistant";
  metadata?: ChatMetadata;
  parts: Part[];
}

export type Chunk = { type: string; [member: string]: unknown };
