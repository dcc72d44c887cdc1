import { callable, flag, orFunction, record } from "../../check/kinds.ts";
import { optionsReader } from "../../check/options.ts";
import type { WaypostError } from "../../error.ts";
import { type ChatAgent, noneIfUnknown, runsOf } from "../agent.ts";
import { shown } from "../errors.ts";
import { reconnect, sendMessages, type Writing } from "./chat.ts";

/** For {@link chatTransport}. */
export interface ChatTransportOptions {
  /** The `context` of each turn. */
  context?: object | (() => object | undefined | Promise<object | undefined>);
  /** The run goes on after `stop()`, which `useChat` also calls when it is unmounted. Default: it is cancelled. */
  detach?: boolean;
  /** Hears of each failure, and may give the words that the end user is shown. Default: `console.error`. */
  onError?: (error: WaypostError) => unknown;
}

interface OnChat {
  chatId: string;
  abortSignal?: AbortSignal;
}

/** A `ChatTransport` of the AI SDK's. Its chunks are `never` so that it fits whichever release of `ai` the app has. */
export interface Transport {
  readonly resumeStreamIsReplay: true;
  sendMessages(
    options: OnChat & { messages: unknown[]; trigger: string; messageId?: string; body?: object },
  ): Promise<ReadableStream<never>>;
  reconnectToStream(options: OnChat): Promise<ReadableStream<never> | null>;
  /** Stops the chat's run, also with `detach`. */
  cancel(chatId: string): Promise<void>;
}

const readOptions = /* @__PURE__ */ optionsReader<ChatTransportOptions>({
  context: /* @__PURE__ */ orFunction(record),
  detach: flag,
  onError: callable,
});

function streamOf(write: Writing, gone: AbortController): ReadableStream<never> {
  return new ReadableStream({
    start(controller) {
      const send = (chunk: object) => gone.signal.aborted || controller.enqueue(chunk as never);
      write(send).then(() => (gone.signal.aborted ? controller.error(gone.signal.reason) : controller.close()));
    },
    cancel: () => gone.abort(),
  });
}

/**
 * Lets `useChat` talk to an agent in the page, or to a remote one, with no route between them.
 *
 * @example
 * useChat({ transport: chatTransport(agent) });
 */
export function chatTransport(agent: ChatAgent, options?: ChatTransportOptions): Transport {
  const runs = runsOf(agent);
  const { context, detach, onError } = readOptions(options ?? undefined);
  const asking = { runs, detach, onError, context: async () => (typeof context === "function" ? context() : context) };
  /** How many times each chat has reconnected. */
  const reconnects = new Map<string, number>();

  async function open(
    abortSignal: AbortSignal | undefined,
    begin: (signal: AbortSignal) => Promise<Writing | undefined>,
  ) {
    const gone = new AbortController();
    const signal = abortSignal ? AbortSignal.any([abortSignal, gone.signal]) : gone.signal;
    signal.addEventListener("abort", () => gone.abort());
    try {
      const write = await begin(signal);
      return write ? streamOf(write, gone) : null;
    } catch (thrown) {
      signal.throwIfAborted();
      throw new Error(shown(thrown, onError).message, { cause: thrown });
    }
  }

  async function cancel(thread: string): Promise<void> {
    await runs.cancel({ thread }).catch(noneIfUnknown);
  }

  return {
    resumeStreamIsReplay: true,
    cancel,

    async sendMessages({ chatId: id, messages, trigger, messageId, body, abortSignal }) {
      const request = { ...body, id, messages, trigger, messageId };
      return (await open(abortSignal, (signal) =>
        sendMessages({ ...asking, signal }, request),
      )) as ReadableStream<never>;
    },

    async reconnectToStream({ chatId: thread, abortSignal }) {
      const count = (reconnects.get(thread) ?? 0) + 1;
      reconnects.set(thread, count);
      // The client also aborts a reconnect when it makes the next, which it does at once. That is no Stop.
      const stop = () => queueMicrotask(() => reconnects.get(thread) === count && cancel(thread).catch(tell));
      const tell = (thrown: unknown) => shown(thrown, onError);
      return open(abortSignal, async (signal) => {
        const write = await reconnect({ ...asking, thread, signal, detach: true });
        if (!write || detach) return write;
        abortSignal?.addEventListener("abort", stop);
        return (send) => write(send).finally(() => abortSignal?.removeEventListener("abort", stop));
      });
    },
  };
}
