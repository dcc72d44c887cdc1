// What has happened since the page was loaded: calls, and what went over the wire.

import type { ErrorData, HubEvent, ToolResult } from "waypost";
import { toJson } from "../lib/json.ts";
import { textOf } from "../lib/messages.ts";
import { Throttled } from "../lib/throttled.ts";
import { clipped, duration } from "../lib/words.ts";

export const MAX_ENTRIES = 500;
const MAX_CHARACTERS = 20_000;
const CLOCK_SLACK_MS = 2000;
const MAX_REASON = 300;
const UNEXPLAINED = "The tool reported a failure.";

const ENDINGS = { aborted: "cut short", approval_refused: "refused", outcome_unknown: "may have run" } as const;

/** A failure after which the work was tried again, on the same server or model or on another. */
export interface Reattempt {
  kind: "retry" | "failover" | "fallback";
  at: number;
  text: string;
}

/** One row of the timeline. It is open until it has a `durationMs`. */
export interface Span {
  id: number;
  name: string;
  server?: string;
  /** What tells it from other open calls of that name. */
  trace?: string;
  at: number;
  durationMs?: number;
  failure?: string;
  /** Set if what ended it was no failure of the call's. */
  ending?: (typeof ENDINGS)[keyof typeof ENDINGS];
  reattempts: Reattempt[];
}

export interface WireEntry {
  id: number;
  at: number;
  peer: string;
  direction: "out" | "in";
  title: string;
  text: string;
  /** The head of a request or a response, and not a message. */
  isHead?: boolean;
}

type CallKey = Pick<Span, "name" | "server" | "trace">;

function titleOf(message: unknown): string {
  const { id, method, params, error } = (message ?? {}) as { [member: string]: { name?: unknown } | undefined };
  const kind = method ?? (error ? "error" : id === undefined ? "not a message" : "result");
  return [kind, params?.name, id === undefined ? "" : `#${id}`].filter((part) => typeof part === "string").join(" ");
}

/** The one that was going on at that time by the Worker's clock, which the page's times are only near to. */
function nearest(spans: Span[], time: number): Span | undefined {
  const distance = ({ at, durationMs = Infinity }: Span) => Math.max(at - time, time - at - durationMs, 0);
  return spans.filter((span) => distance(span) < CLOCK_SLACK_MS).sort((a, b) => distance(a) - distance(b))[0];
}

export class Activity {
  readonly spans = new Throttled<Span[]>([]);
  readonly wire = new Throttled<WireEntry[]>([]);
  #lastId = 0;

  begin(call: CallKey, at = Date.now()): Span {
    const span = { ...call, id: ++this.#lastId, at, reattempts: [] };
    this.spans.set([...this.spans.latest, span].slice(-MAX_ENTRIES));
    return span;
  }

  end(
    call: CallKey,
    outcome: { isError?: boolean; error?: Pick<ErrorData, "message"> & { code?: string }; durationMs?: number },
  ): void {
    const began = Date.now() - (outcome.durationMs ?? 0);
    // Events carry no call id, so this takes the open call of the same name and trace that began nearest the time.
    // One of another trace will do if there is none, since a call that paused for a person resumes under a new trace.
    const distance = ({ trace, at }: Span) => (trace === call.trace ? Math.abs(at - began) : Number.MAX_VALUE);
    const open = this.#open().filter(({ name }) => name === call.name);
    const span = open.sort((a, b) => distance(a) - distance(b))[0] ?? this.begin(call, began);
    const failure = outcome.error?.message ?? (outcome.isError ? UNEXPLAINED : undefined);
    const ending = ENDINGS[outcome.error?.code as keyof typeof ENDINGS];
    this.#change(span, { durationMs: outcome.durationMs ?? Date.now() - span.at, failure, ending });
  }

  /** A hub's events do not say what a tool that failed gave as its reason. Its result does. */
  explain(tool: string, { isError, content }: Partial<ToolResult> = {}): void {
    const span = this.spans.latest.findLast(({ name, failure }) => name === tool && failure === UNEXPLAINED);
    if (span && isError) this.#change(span, { failure: clipped(textOf(content), MAX_REASON) || UNEXPLAINED });
  }

  /**
   * Adds it to the call that it belongs to, or else gives it a row of its own. One that comes from the Worker has the
   * time that it happened `at`, and its call may have ended since.
   */
  addReattempt(call: CallKey, kind: Reattempt["kind"], text: string, at?: number): void {
    const isAlike = ({ name, server }: Span) => name === call.name || server === call.server;
    const traced = this.#open().filter(({ trace }) => trace && trace === call.trace);
    const own = at ? nearest(this.spans.latest.filter(isAlike), at) : (traced.findLast(isAlike) ?? traced.at(-1));
    const span = own ?? this.begin(call, at);
    const reattempts = [...span.reattempts, { kind, at: at ?? Date.now(), text }];
    this.#change(span, own ? { reattempts } : { reattempts, durationMs: 0, failure: "" });
  }

  log(entry: Omit<WireEntry, "id" | "at">, at = Date.now()): void {
    // Cloned, since a slice of a string keeps the whole alive.
    const [title, text] = structuredClone([clipped(entry.title, 200), clipped(entry.text, MAX_CHARACTERS)] as const);
    const kept = { ...entry, title, text, id: ++this.#lastId, at };
    this.wire.set([...this.wire.latest, kept].slice(-MAX_ENTRIES));
  }

  /** `at` is given for an event that is past. */
  handleEvent(event: HubEvent, at?: number): void {
    const name = ("tool" in event ? event.tool : "step" in event ? event.step : undefined) ?? "";
    const call = { name, server: event.server, trace: "traceId" in event ? event.traceId : undefined };
    if (event.type === "call_start") {
      this.begin(call);
    } else if (event.type === "call_end") {
      this.end(call, event);
    } else if (event.type === "retry") {
      this.addReattempt(call, "retry", `Tried again after ${duration(event.delayMs)}: ${event.error.message}`, at);
    } else if (event.type === "failover") {
      this.addReattempt(call, "failover", `From ${event.server} to ${event.to}: ${event.error.message}`, at);
    } else if (event.type === "state" && event.state === "down") {
      const span = this.begin({ name: `${event.server} is down` });
      this.#change(span, { durationMs: 0, failure: event.error?.message ?? "It does not answer." });
    } else if (event.type === "wire") {
      const { server: peer, direction, headers, message } = event;
      const title = headers ? `HTTP ${event.method ?? event.status}` : titleOf(message);
      this.log({ peer, direction, title, text: toJson(headers ?? message), isHead: Boolean(headers) }, at);
    }
  }

  clear(): void {
    this.spans.set(this.#open());
    this.wire.set([]);
  }

  #open(): Span[] {
    return this.spans.latest.filter(({ durationMs }) => durationMs === undefined);
  }

  #change({ id }: Span, change: Partial<Span>): void {
    this.spans.set(this.spans.latest.map((span) => (span.id === id ? { ...span, ...change } : span)));
  }
}
