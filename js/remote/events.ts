import { EventSourceParserStream } from "eventsource-parser/stream";
import { type ErrorData, WaypostError } from "../error.ts";
import { restoring, type Told } from "../graph/restore.ts";
import { parse } from "../json.ts";
import { abortedBefore, onAbort } from "../signal.ts";
import { type Call, type RemoteOptions, send } from "./api.ts";
import { isNoAnswer } from "./no-answer.ts";

const DEFAULT_RECONNECT_MS = 60_000;
const LONGEST_PAUSE_MS = 2000;
/** The Worker writes to a stream at least every fifteen seconds. */
const SILENCE_MS = 30_000;

/** Whether the same request may succeed in a moment, as it does while the Worker restarts. */
function isTransient(error: unknown): boolean {
  if (!(error instanceof WaypostError)) return false;
  return error.code === "internal" || (isNoAnswer(error) && (error.status ?? 500) >= 500);
}

/**
 * A response's server-sent events. A broken connection or a long silence ends them without an error, so
 * `ending.isWhole` is set only if the Worker closed the stream itself.
 */
async function* messagesOf(response: Response, ending: { isWhole: boolean }, signal: AbortSignal | undefined) {
  const silence = new AbortController();
  let timer: ReturnType<typeof setTimeout> | undefined;
  const watch = () => {
    clearTimeout(timer);
    timer = setTimeout(() => silence.abort(), SILENCE_MS);
  };
  const text = response.body?.pipeThrough(new TextDecoderStream(), { signal: silence.signal });
  const reader = text?.pipeThrough(new EventSourceParserStream({ onComment: watch })).getReader();
  const cancel = () => reader?.cancel().catch(() => {});
  // A Worker's own `fetch` of itself does not end a body when its request is aborted.
  const stopListening = signal && onAbort(signal, cancel);
  try {
    while (reader && !signal?.aborted) {
      watch();
      const read = await reader.read().catch(() => undefined);
      clearTimeout(timer);
      ending.isWhole = Boolean(read?.done) && !signal?.aborted;
      if (!read || read.done) return;
      yield read.value;
    }
  } finally {
    clearTimeout(timer);
    stopListening?.();
    cancel();
  }
}

/**
 * The events of `call`, which is made again from the last one seen whenever the connection is lost.
 * `isOver` is asked when the Worker has ended the stream, and is told whether that was after a run's last event.
 */
export async function* eventsOf<Event extends { type: string }>(
  options: RemoteOptions,
  route: string,
  call: Call,
  lastId: string | undefined,
  isOver: (hasEnded: boolean) => boolean | Promise<boolean>,
): AsyncGenerator<Event | { type: "error"; error: ErrorData; seq?: number }, void> {
  let [lostAt, pause, hasConnected] = [Date.now(), 50, false];
  for (;;) {
    try {
      const headers = { ...call.headers, accept: "text/event-stream", "last-event-id": lastId };
      const response = await send(options, route, { ...call, headers, query: { ...call.query, changes: true } });
      const [ending, restore] = [{ isWhole: false }, restoring()];
      let hasEnded = false;
      for await (const { id, data } of messagesOf(response, ending, call.signal)) {
        const event = parse<Event & Told>(data);
        restore(event);
        [lastId, hasEnded, pause] = [id ?? lastId, event.type === "end" || event.type === "error", 50];
        yield event;
      }
      if (ending.isWhole && (await isOver(hasEnded))) return;
      [lostAt, hasConnected] = [Date.now(), true];
    } catch (error) {
      // An address that has never answered is more likely mistyped than down, so it is given up sooner.
      const patience = hasConnected ? (options.reconnectMs ?? DEFAULT_RECONNECT_MS) : LONGEST_PAUSE_MS;
      if (!isTransient(error) || Date.now() - lostAt > patience) throw error;
    }
    if (call.signal?.aborted) throw abortedBefore(call.signal);
    await new Promise((resolve) => setTimeout(resolve, pause));
    pause = Math.min(pause * 2, LONGEST_PAUSE_MS);
  }
}
