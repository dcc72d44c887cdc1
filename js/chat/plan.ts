// What a request comes to, given its thread. The thread is the truth: of a client's history, only new messages of the
// user's and answers to open questions are taken.

import type { Answers } from "../graph/graph.ts";
import type { Interrupt } from "../graph/run.ts";
import type { Message } from "../graph/state.ts";
import { stringify } from "../json.ts";
import type { ChatThread } from "./agent.ts";
import { contentOf, type Piece, piecesOf } from "./content.ts";
import { publicError } from "./errors.ts";
import { newTurn, type Said, type Turn } from "./turns.ts";

/** `turn` is the one whose reply the client gets, as it is now. */
export type Plan = { turn: Turn } & (
  | { action: "say"; input: unknown; rewind?: string | number; idempotencyKey?: string }
  | { action: "resume"; answers: Answers }
  /** The answers have to wait for the run that is going on. */
  | { action: "wait" }
  | { action: "follow" }
  | { action: "show" }
);

/** A thread, which may not exist yet, and its turns. */
export interface Standing {
  thread: ChatThread | undefined;
  turns: Turn[];
}

/** A message of the user's, as a client sent it. */
export interface Draft {
  id: string;
  /** Throws if it cannot be used. */
  read(): Piece[];
}

const UNFINISHED = ["failed", "aborted", "crashed", "stopped"];

export const isAboutSentWrite = ({ kind }: Interrupt) => kind === "outcome_unknown" || kind === "diverged";

export const unansweredError = () => publicError("Please answer the open question first.", "thread_interrupted");

export function saidOf({ id, read }: Draft): Said {
  const pieces = read();
  if (pieces.length === 0) throw publicError("The message is empty.");
  return { id, role: "user", content: contentOf(pieces) };
}

/**
 * The drafts at the end that the thread does not have. One before the last may be there because it was refused, and a
 * client keeps it all the same. That one is left out, or it would fail every later request.
 */
export function newMessages(drafts: Draft[], { turns }: Standing): Said[] {
  const known = new Set(turns.map(({ said }) => said?.id));
  const fresh = drafts.slice(drafts.findLastIndex(({ id }) => known.has(id)) + 1);
  return fresh.flatMap((draft) => {
    try {
      return [saidOf(draft)];
    } catch (error) {
      if (draft === fresh.at(-1)) throw error;
      return [];
    }
  });
}

export const isSame = (one: Said, other: Said) =>
  stringify(piecesOf(one.content)) === stringify(piecesOf(other.content));

/** The results that the page has for calls which a new message drops, so that the model does not make them again. */
function resultsIn(answers: Answers, interrupts: Interrupt[]): Message[] {
  return interrupts.flatMap(({ id, kind, toolCallId, path }) => {
    const { result, error } = (answers[id] ?? {}) as { result?: unknown; error?: unknown };
    if (kind !== "tool" || path || (result ?? error) === undefined) return [];
    const content = typeof (result ?? error) === "string" ? ((result ?? error) as string) : stringify(result ?? error);
    return [{ role: "tool" as const, toolCallId, content, isError: result === undefined }];
  });
}

/** Begins a new turn, which drops what the thread waits for. With `instead`, it goes back to that turn first. */
export function say(
  { thread }: Standing,
  messages: Said[],
  { instead, answers = {}, notes = [] }: { instead?: Turn; answers?: Answers; notes?: Message[] },
): Plan {
  const interrupts = thread?.interrupts ?? [];
  // To drop such a question would leave a write in doubt that a person was about to clear up.
  if (interrupts.some(isAboutSentWrite)) throw unansweredError();
  const last = { ...(messages.at(-1) as Said), replyId: instead && crypto.randomUUID() };
  const results = instead ? [] : resultsIn(answers, interrupts);
  const input = { messages: [...results, ...notes, ...messages.slice(0, -1), last] };
  const rewind = instead && (thread?.state.messages?.[instead.index]?.id ?? instead.index);
  return { action: "say", input, rewind, turn: newTurn(last, 0) };
}

/** Goes on with `turn`, or only shows it. Answers to questions that are no longer open are passed over. */
export function goOn({ thread, turns }: Standing, given: Answers, turn = turns.at(-1)): Plan {
  if (!thread) throw publicError("There is no such chat.", "unknown_thread");
  if (turn && turn !== turns.at(-1)) return { action: "show", turn };
  turn ??= newTurn(undefined, 0);
  const open = thread.interrupts.filter(({ id }) => Object.hasOwn(given, id));
  if (thread.status === "running") return { action: open.length > 0 ? "wait" : "follow", turn };
  if (open.length === 0 && !UNFINISHED.includes(thread.status)) return { action: "show", turn };
  return { action: "resume", answers: Object.fromEntries(open.map(({ id }) => [id, given[id]])), turn };
}

/** For a client that has only come back to look. Nothing is resumed that a person or an error has stopped. */
export function look({ thread, turns }: Standing): Plan {
  const turn = turns.at(-1) ?? newTurn(undefined, 0);
  if (thread?.status === "crashed") return { action: "resume", answers: {}, turn };
  return { action: thread?.status === "running" ? "follow" : "show", turn };
}
