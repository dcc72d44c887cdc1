import type { Interrupt } from "../../graph/run.ts";
import type { Message } from "../../graph/state.ts";
import type { ChatThread } from "../agent.ts";
import { filesIn, type Piece, piecesOf, textIn } from "../content.ts";
import { endUserMessage } from "../errors.ts";
import { publicInterrupts } from "../exchange.ts";
import { type Call, type Step, turnsOf } from "../turns.ts";
import { type CallQuestion, filePart, isAbout, isCallQuestion, isDynamic, outputOf, standInId } from "./parts.ts";
import type { ChatMessage, ChatMetadata, Part, ToolPart } from "./types.ts";

const userPart = (piece: Piece): Part =>
  typeof piece === "string" ? { type: "text", text: piece } : { ...filePart(piece), filename: piece.name };

function toolPart({ id, tool, input, result }: Call, question: CallQuestion | undefined): ToolPart {
  const part = {
    ...(isDynamic(tool) ? { type: "dynamic-tool" as const, toolName: tool } : { type: `tool-${tool}` as const }),
    toolCallId: id,
    input: question?.arguments ?? input,
    providerExecuted: question?.kind !== "tool",
  };
  if (question?.kind === "approval") return { ...part, state: "approval-requested", approval: { id: question.id } };
  if (!result) return { ...part, state: "input-available" };
  if (result.outcome === "refused") return { ...part, state: "output-denied", approval: { id, approved: false } };
  if (result.outcome === "error") return { ...part, state: "output-error", errorText: textIn(result.content) };
  return { ...part, state: "output-available", output: outputOf(result) };
}

function replyParts(steps: Step[], interrupts: Interrupt[]): Part[] {
  const unshown = new Set(interrupts.filter(isCallQuestion));
  const parts: Part[] = [];
  for (const { reasoning, content, calls } of steps) {
    parts.push({ type: "step-start" });
    if (reasoning) parts.push({ type: "reasoning", text: reasoning, state: "done" });
    if (textIn(content)) parts.push({ type: "text", text: textIn(content), state: "done" });
    parts.push(...filesIn(content).map(filePart));
    for (const call of calls) {
      const question = call.result ? undefined : [...unshown].find((each) => isAbout(each, call));
      if (question) unshown.delete(question);
      parts.push(toolPart(call, question));
    }
    parts.push(...calls.flatMap(({ result }) => filesIn(result?.content ?? [])).map(filePart));
  }
  if (unshown.size > 0) parts.push({ type: "step-start" });
  for (const question of unshown) {
    parts.push(toolPart({ id: standInId(question), tool: question.tool, input: {} }, question));
  }
  return parts;
}

/**
 * A thread as `useChat` shows it, with the ids that it was streamed with and its open questions.
 *
 * @example
 * useChat({ id, messages: toUiMessages(await agent.getState({ thread: id })) });
 */
export function toUiMessages<UiMessage = ChatMessage>(
  thread: { state: { messages: Message[] }; status: ChatThread["status"]; interrupts: Interrupt[] } | undefined,
): UiMessage[] {
  const { status, usage, error } = (thread ?? {}) as Partial<ChatThread>;
  const [turns, messages]: [ReturnType<typeof turnsOf>, ChatMessage[]] = [turnsOf(thread), []];
  for (const turn of turns) {
    const { said, replyId: id, steps } = turn;
    if (said) messages.push({ id: said.id, role: "user", parts: piecesOf(said.content).map(userPart) });
    const isLast = turn === turns.at(-1);
    const interrupts = isLast ? publicInterrupts(thread) : [];
    const metadata: ChatMetadata = isLast
      ? { status, usage: usage ?? turn.usage, interrupts, ...(error && { error: endUserMessage(error) }) }
      : { status: "done", usage: turn.usage, interrupts };
    if (steps.length + interrupts.length === 0 && !metadata.error) continue;
    messages.push({ id, role: "assistant", metadata, parts: replyParts(steps, interrupts) });
  }
  return messages as UiMessage[];
}
