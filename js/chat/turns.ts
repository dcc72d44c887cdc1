// A thread's messages as a chat shows them: each of the user's, with the steps of its reply.

import type { Message, Usage } from "../graph/state.ts";
import type { ChatThread } from "./agent.ts";
import { type Piece, piecesOf, textIn } from "./content.ts";
import { messageByCode } from "./errors.ts";

/** A message of the user's, as a chat stores it. */
export interface Said extends Message {
  id: string;
  /** Set if the turn is not its first attempt, whose reply had another id. */
  replyId?: string;
  /** The AG-UI run that brought it. */
  runId?: string;
}

export interface Result {
  outcome: "ok" | "error" | "refused";
  content: Piece[];
}

export interface Call {
  id: string;
  tool: string;
  input: unknown;
  isEdited?: boolean;
  result?: Result;
}

/** One message of the assistant's. */
export interface Step {
  reasoning: string;
  content: Piece[];
  calls: Call[];
  /** The agent that wrote it, in a conversation with handoffs. */
  agent?: string;
  isPartial?: boolean;
}

export interface Turn {
  /** Only what comes before the user's first message has none. */
  said?: Said;
  /** The place of `said` in the thread's messages. */
  index: number;
  replyId: string;
  steps: Step[];
  usage?: Usage;
}

/** A model that searches for its tools calls them through this one. */
const WRAPPER = "call_tool";

function unwrapped(tool: string, input: unknown): Pick<Call, "tool" | "input"> {
  const inner = input as { name?: unknown; arguments?: unknown } | undefined;
  const isWrapped = tool === WRAPPER && typeof inner?.name === "string";
  return isWrapped ? { tool: inner.name as string, input: inner.arguments ?? {} } : { tool, input: input ?? {} };
}

export function stepOf({ reasoning, content, toolCalls, agent, isPartial }: Message): Step {
  const calls = (toolCalls ?? []).map(({ id, name, arguments: input }) => ({ id, ...unwrapped(name, input) }));
  return { reasoning: reasoning ?? "", content: piecesOf(content), calls, agent, isPartial };
}

/** The core words a call's failure for the model, with all that the error says: see `src/agent/tool_node.rs`. */
function resultOf({ content, isError }: Message): Result {
  const pieces = piecesOf(content);
  const text = textIn(pieces);
  if (!isError) {
    const isLost = text.startsWith("The call ran and took effect. Do not repeat it.");
    return { outcome: "ok", content: isLost ? ["This took effect, but its result is lost."] : pieces };
  }
  const code = /^Error \((\w+)\): /.exec(text)?.[1];
  const outcome = code === "approval_refused" ? "refused" : "error";
  return { outcome, content: code ? [messageByCode(code)] : pieces };
}

/** Gives `call` the result in `message`, and the input that a person approved if that is another. */
export function settle(call: Call, message: Message): void {
  const edited = message.editedArguments;
  call.result = resultOf(message);
  if (edited) call.input = edited.name === call.tool && edited.arguments ? edited.arguments : edited;
  call.isEdited = Boolean(edited);
}

export function newTurn(said: Said | undefined, index: number): Turn {
  return { said, index, replyId: said?.replyId ?? `${said?.id ?? "first"}-reply`, steps: [] };
}

function addUsage(turn: Turn, usage: Usage | undefined): void {
  for (const [key, count] of Object.entries(usage ?? {}) as [keyof Usage, number][]) {
    turn.usage ??= { inputTokens: 0, outputTokens: 0 };
    turn.usage[key] = (turn.usage[key] ?? 0) + count;
  }
}

export function turnsOf(thread: Pick<ChatThread, "state" | "pendingMessages"> | undefined): Turn[] {
  const turns: Turn[] = [];
  const calls = new Map<string | undefined, Call>();
  const stored = thread?.state.messages;
  const messages = Array.isArray(stored) ? stored.concat(thread?.pendingMessages ?? []) : [];
  for (const [index, message] of messages.entries()) {
    if (message.role === "user") {
      if (!message.isReminder) turns.push(newTurn({ ...message, id: `${message.id ?? `message-${index}`}` }, index));
      continue;
    }
    if (turns.length === 0) turns.push(newTurn(undefined, index));
    const turn = turns.at(-1) as Turn;
    addUsage(turn, message.usage);
    addUsage(turn, message.summaryUsage);
    if (message.role === "assistant") {
      const step = stepOf(message);
      turn.steps.push(step);
      for (const call of step.calls) calls.set(call.id, call);
    }
    const answered = message.role === "tool" && calls.get(message.toolCallId);
    if (answered) settle(answered, message);
  }
  return turns;
}
