// What `useChat` sends, and the plan that it comes to.

import type { Answers } from "../../graph/graph.ts";
import type { Interrupt } from "../../graph/run.ts";
import { idAt, lastOfUser, type Members, objectAt, objectsAt, textAt } from "../body.ts";
import { fileAt, type Piece } from "../content.ts";
import { publicError } from "../errors.ts";
import { type Draft, goOn, isSame, newMessages, type Plan, type Standing, saidOf, say } from "../plan.ts";
import { type Seen, signature } from "../reply.ts";
import { isStandIn, standInId } from "./parts.ts";

/** A tool's part, as the client has it. */
export interface ClientPart {
  toolCallId: string;
  state?: string;
  output?: unknown;
  errorText?: unknown;
  preliminary?: boolean;
  providerExecuted?: boolean;
  approval?: { id?: unknown; approved?: unknown; reason?: unknown };
  /** Whether it is in the message's last step. The client finds only those by a chunk of input. */
  isInLastStep: boolean;
}

/** The client's copy of a reply. It says what to send, and is never stored. */
export interface ClientReply {
  id?: unknown;
  seen: Seen;
  calls: ClientPart[];
}

export interface ChatRequest {
  thread: string;
  /** The user's messages at the end. With none, the request goes on with `reply`. */
  drafts: Draft[];
  /** The user has edited the last of them, or asked for a new reply to it. */
  goesBack: boolean;
  reply: ClientReply;
  answers: Answers;
}

function piecesIn(message: Members): Piece[] {
  return objectsAt(message.parts, "a message's parts").flatMap((part): Piece[] => {
    if (part.type === "file") return [fileAt(part.url, part.mediaType, part.filename)];
    return part.type === "text" && part.text !== "" ? [textAt(part.text, "a part's text")] : [];
  });
}

const isSettled = ({ state, preliminary }: ClientPart) => String(state).startsWith("output-") && !preliminary;

export function readReply(message: Members | undefined): ClientReply {
  const steps: { text: string; callIds: string[] }[] = [];
  const calls: ClientPart[] = [];
  const parts = objectsAt(message?.parts, "a message's parts");
  const lastStart = parts.findLastIndex(({ type }) => type === "step-start");
  for (const [index, part] of parts.entries()) {
    if (part.type === "step-start") steps.push({ text: "", callIds: [] });
    const step = steps.at(-1);
    if (part.type === "text" && step) step.text += textAt(part.text, "a part's text");
    if (typeof part.toolCallId !== "string") continue;
    step?.callIds.push(part.toolCallId);
    calls.push({ ...(part as unknown as ClientPart), isInLastStep: index > lastStart });
  }
  // The result of a call that the page answered has yet to come from the thread.
  const results = calls.filter((call) => isSettled(call) && call.providerExecuted).map((call) => call.toolCallId);
  const own = steps.filter(({ callIds }) => !callIds.some(isStandIn));
  return { id: message?.id, calls, seen: { steps: own.map(({ text, callIds }) => signature(text, callIds)), results } };
}

/** Takes `{ id, messages }`, or `{ id, message }` from a client that sends only its last. */
export function readRequest(body: Members): ChatRequest {
  const thread = idAt(body.id, "id");
  const messages = body.message ? [objectAt(body.message, "message")] : objectsAt(body.messages, "messages");
  const replies = messages.filter(({ role }) => role === "assistant");
  const isRegenerating = body.trigger === "regenerate-message";
  // An answer may be to a reply that is no longer the last.
  const named = isRegenerating ? undefined : replies.find(({ id }) => id === body.messageId);
  const drafts = (named ? [] : lastOfUser(messages)).map((message) => ({
    id: idAt(message.id, "a message's id"),
    read: () => piecesIn(message),
  }));
  if (drafts.length === 0 && (isRegenerating || replies.length === 0))
    throw publicError("There is no message to answer.");
  return {
    thread,
    drafts,
    goesBack: isRegenerating || body.messageId === drafts.at(-1)?.id,
    reply: readReply(named ?? replies.at(-1)),
    answers: objectAt(body.answers ?? {}, "answers"),
  };
}

function answerIn(calls: ClientPart[], interrupt: Interrupt): unknown {
  if (interrupt.kind === "approval") {
    const { state, approval } = calls.find(({ approval }) => approval?.id === interrupt.id) ?? {};
    if (state === "approval-responded") return { approved: approval?.approved, reason: approval?.reason };
  } else if (interrupt.kind === "tool") {
    const ids = [standInId(interrupt), interrupt.toolCallId];
    const part = calls.findLast((call) => ids.includes(call.toolCallId) && !call.providerExecuted && isSettled(call));
    if (part) return part.state === "output-available" ? { result: part.output ?? null } : { error: part.errorText };
  }
}

export function decide({ drafts, goesBack, reply, answers: given }: ChatRequest, standing: Standing): Plan {
  const inParts = (standing.thread?.interrupts ?? []).map((each) => [each.id, answerIn(reply.calls, each)] as const);
  const answers = { ...Object.fromEntries(inParts.filter(([, answer]) => answer !== undefined)), ...given };
  const last = drafts.at(-1);
  if (!last) {
    const turn = standing.turns.find(({ replyId }) => replyId === reply.id);
    if (!turn && standing.turns.length > 0) throw publicError("This reply is no longer in the chat. Please reload.");
    return goOn(standing, answers, turn);
  }
  const turn = standing.turns.find(({ said }) => said?.id === last.id);
  if (!turn?.said) return say(standing, newMessages(drafts, standing), { answers });
  const said = saidOf(last);
  return goesBack || !isSame(said, turn.said) ? say(standing, [said], { instead: turn }) : goOn(standing, given, turn);
}
