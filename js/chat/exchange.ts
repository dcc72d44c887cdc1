// One request of a chat's client, from its plan to the end of the reply.

import { type ErrorData, WaypostError } from "../error.ts";
import type { Interrupt, InvokeOptions, RunEvent } from "../graph/run.ts";
import { type ChatEvent, type ChatThread, type Runs, threadOrNone } from "./agent.ts";
import { type OnError, shown } from "./errors.ts";
import type { Plan, Standing } from "./plan.ts";
import { Reply, type Seen, type StepWriter } from "./reply.ts";
import { type Call, type Turn, turnsOf } from "./turns.ts";

/** What is known of a request before its thread is read. */
export interface Asking {
  runs: Runs;
  thread: string;
  /** Aborted when the client has gone. */
  signal: AbortSignal;
  detach?: boolean;
  traceparent?: string;
  /** Asked only if a turn begins, since a resume has the context of its turn. */
  context?: () => unknown;
  tools?: InvokeOptions["tools"];
  onError?: OnError;
}

/** A plan that has been begun. */
export interface Exchange extends Asking {
  before: Standing;
  plan: Plan;
  events?: AsyncIterable<ChatEvent>;
}

/** How a reply ended. */
export interface Ending {
  status: ChatThread["status"];
  /** The thread as it is then, unless it could not be read. */
  thread?: ChatThread;
  turns: Turn[];
  usage?: ChatThread["usage"];
  interrupts: Interrupt[];
  openCalls: Call[];
  error?: { code: string; message: string };
}

export interface ReplyWriter extends StepWriter {
  /** For what the app's code gave `ctx.emit`. */
  custom(data: unknown): void;
  finish(ending: Ending): void;
}

const EVENTS: RunEvent<unknown>["type"][] = [
  // Each run has one at its start, and so is known to have been taken before a model answers.
  "node_start",
  "token",
  "reasoning",
  "tool_input",
  "tool_progress",
  "custom",
  "retry",
  "fallback",
  "update",
  "snapshot",
  // It has the thread as the run left it, which spares reading that again.
  "end",
];

/** Another caller came between the reading of the thread and the run. */
const OVERTAKEN = ["thread_busy", "unknown_interrupt"];
const MAX_ATTEMPTS = 8;
const PAUSE_MS = 25;

const follow = ({ runs, thread, signal }: Asking) => runs.follow({ thread, signal, events: EVENTS });

async function* startingWith(first: IteratorResult<ChatEvent, void>, rest: AsyncGenerator<ChatEvent, void>) {
  try {
    if (!first.done) yield first.value;
    yield* rest;
  } finally {
    await rest.return();
  }
}

/** Resolves once the thread has taken the run, so that a refusal can still be the request's. */
async function start(asking: Asking, plan: Plan & { action: "say" | "resume" }, before: ChatThread | undefined) {
  const { runs, thread, signal, detach, traceparent, tools } = asking;
  const options = { thread, signal, detach, traceparent, events: EVENTS };
  const isBusy = before?.status === "running" || before?.queued !== undefined;
  const events =
    plan.action === "resume"
      ? runs.streamResume(plan.answers, options)
      : runs.stream(plan.input, {
          ...options,
          context: await asking.context?.(),
          tools,
          "~chat": true,
          // A key is tied to its body, which must then be the same whatever the thread is doing.
          ...(plan.idempotencyKey
            ? { idempotencyKey: plan.idempotencyKey }
            : { rewind: plan.rewind, discardPending: true, ifBusy: isBusy ? "replace" : undefined }),
        });
  return startingWith(await events.next(), events);
}

/** Begins what `decide` makes of the thread. It is asked again if the thread changes meanwhile. */
export async function begin(asking: Asking, decide: (standing: Standing) => Plan | Promise<Plan>): Promise<Exchange> {
  for (let attempt = 1; ; attempt++) {
    const thread = await threadOrNone(asking.runs, asking.thread);
    const before = { thread, turns: turnsOf(thread) };
    const plan = await decide(before);
    const exchange = { ...asking, before, plan };
    if (plan.action === "show" || asking.signal.aborted) return exchange;
    if (plan.action === "follow") return { ...exchange, events: follow(asking) };
    if (plan.action === "wait") {
      for await (const { type } of follow(asking)) if (type === "end") break;
    } else {
      try {
        return { ...exchange, events: await start(asking, plan, thread) };
      } catch (error) {
        if (attempt >= MAX_ATTEMPTS || !OVERTAKEN.includes((error as ErrorData)?.code)) throw error;
      }
    }
    await new Promise((resolve) => setTimeout(resolve, PAUSE_MS * attempt));
  }
}

/** An error's `cause` is for programmers. */
export const publicInterrupts = (thread: Pick<ChatThread, "interrupts"> | undefined): Interrupt[] =>
  (thread?.interrupts ?? []).map(({ cause, ...interrupt }: Interrupt & { cause?: string }) => interrupt as Interrupt);

/** Hands on the run's events until it ends. Gives the thread as the run left it, if an event has that. */
async function relay({ events, plan }: Exchange, reply: Reply, writer: ReplyWriter): Promise<ChatThread | undefined> {
  for await (const event of events ?? []) {
    if (event.type === "end") return event;
    if (event.type === "error") throw new WaypostError(event.error);
    if (event.type === "custom") writer.custom(event.data);
    else if ("node" in event) reply.hear(event);
    else if (event.type === "snapshot") {
      const turn = turnsOf(event).at(-1);
      // Another message has replaced the run that was to be followed.
      if (turn && turn.replyId !== plan.turn.replyId) return;
      reply.catchUp(turn?.steps ?? [], true);
    }
  }
}

/** Writes all of the reply that the client has not `seen`. It never rejects: a failure is a way for a reply to end. */
export async function respond(exchange: Exchange, seen: Seen, writer: ReplyWriter): Promise<void> {
  const { runs, plan, before, signal } = exchange;
  const reply = new Reply(writer, seen);
  let [thread, failure]: [ChatThread | undefined, unknown] = [before.thread, undefined];
  const readThread = () => threadOrNone(runs, exchange.thread);
  try {
    if (plan.action !== "show") {
      // A model begins anew the reply that it was in the middle of.
      reply.catchUp(plan.turn.steps.filter(({ isPartial }) => !isPartial));
      thread = (await relay(exchange, reply, writer)) ?? (signal.aborted ? undefined : await readThread());
    }
  } catch (thrown) {
    failure = thrown;
    thread = signal.aborted ? undefined : await readThread().catch(() => undefined);
  }
  if (signal.aborted) return;

  const turns = thread === before.thread ? before.turns : turnsOf(thread);
  const turn = turns.find(({ replyId }) => replyId === plan.turn.replyId);
  reply.catchUp(turn?.steps ?? []);
  reply.close();
  // Input that is queued behind a question has no turn yet, and that question is the reply's.
  const isCurrent = turn === turns.at(-1) || thread?.queued !== undefined;
  let status = (isCurrent ? (thread?.status ?? "done") : turn && "done") ?? "aborted";
  if (failure) status = (failure as ErrorData).code === "aborted" ? "aborted" : "failed";
  const hasFailed = status === "failed" || status === "crashed";
  const stored = thread?.error ?? { code: "lease_lost", message: "the run's process has died", hint: "Resume it." };
  writer.finish({
    status,
    thread,
    turns,
    usage: (isCurrent && thread?.usage) || turn?.usage,
    interrupts: isCurrent && !failure ? publicInterrupts(thread) : [],
    openCalls: reply.openCalls,
    error: hasFailed ? shown(failure ?? new WaypostError(stored), exchange.onError) : undefined,
  });
}
