import { messageOf, transportError } from "./errors.ts";
import { type Job, job } from "./job.ts";
import type { Runtime, Source } from "./runtime.ts";

/** The causes by which Node says that it never had a connection. Browsers and Workers do not tell. */
const NEVER_CONNECTED =
  /^(ECONNREFUSED|ENOTFOUND|EAI_AGAIN|UND_ERR_CONNECT_TIMEOUT|ConnectionRefused)$|CERT|^bad port$/;
const BROKEN = /^(ECONNRESET|EPIPE|UND_ERR_SOCKET)$/;

/** workerd gives a body in pieces of this size, at some cost for each, unless it is lent a buffer to fill. */
const WORKERD_PIECE_BYTES = 4096;
const LENT_BYTES = 256 << 10;

interface Head {
  method: string;
  url: string;
  headers: Record<string, string>;
  mode: "manual" | "follow" | "opaque";
}

class Exchange implements Source {
  /** The status, the URL, and then each header's name and value, in lines. None of them can hold a line break. */
  readonly head: Job<string>;
  readonly #url: string;
  readonly #abort = new AbortController();
  #body?: ReadableStream<Uint8Array> | null;
  #reader?: ReadableStreamDefaultReader<Uint8Array> | ReadableStreamBYOBReader;
  #mayLend: boolean;
  #lent?: ArrayBuffer;
  #pending = true;

  constructor(runtime: Runtime, head: Head, body: string | undefined) {
    this.#url = head.url;
    this.#mayLend = runtime.requestScoped;
    this.head = job(this.#send(runtime.fetch ?? fetch, head, body), this.close);
  }

  async #send(send: typeof fetch, { method, url, headers, mode }: Head, body: string | undefined) {
    try {
      const init: RequestInit = { method, headers, body, signal: this.#abort.signal };
      if (mode === "opaque") init.mode = "no-cors";
      else init.redirect = mode;
      const response = await send(url, init);
      this.#body = response.body;
      this.#reader = this.#body?.getReader();
      this.#pending = false;
      // An app's own `fetch` may ignore the signal.
      if (init.signal?.aborted) this.close();
      let head = `${response.status}\n${response.url}`;
      response.headers.forEach((value, name) => {
        head += `\n${name}\n${value}`;
      });
      return head;
    } catch (thrown) {
      throw this.#failure(thrown);
    }
  }

  read() {
    return job(this.#next(), this.close);
  }

  async #next() {
    try {
      const reader = this.#reader as ReadableStreamBYOBReader & ReadableStreamDefaultReader<Uint8Array>;
      const { done, value } = (await (this.#lent ? reader?.read(new Uint8Array(this.#lent)) : reader?.read())) ?? {};
      if (done) this.#reader = undefined;
      else if (this.#lent) this.#lent = value?.buffer as ArrayBuffer;
      else if (this.#mayLend && value?.length === WORKERD_PIECE_BYTES) this.#lend();
      return done ? undefined : value;
    } catch (thrown) {
      throw this.#failure(thrown);
    }
  }

  #lend() {
    this.#mayLend = false;
    this.#reader?.releaseLock();
    try {
      this.#reader = this.#body?.getReader({ mode: "byob" });
      this.#lent = new ArrayBuffer(LENT_BYTES);
    } catch {
      // A stream that the app made takes no buffer.
      this.#reader = this.#body?.getReader();
    }
  }

  close = () => {
    if (this.#pending) this.#abort.abort();
    else this.#reader?.cancel().catch(() => {});
  };

  #failure(thrown: unknown) {
    const cause = (thrown as { cause?: { code?: string; message?: string } } | undefined)?.cause;
    const reason = cause?.code ?? cause?.message ?? (thrown as { code?: string } | undefined)?.code ?? "";
    const { origin } = new URL(this.#url);
    // The path and query may hold a key, and some runtimes quote them.
    const detail = (cause?.message || cause?.code || messageOf(thrown)).replaceAll(this.#url, origin);
    return this.#pending && !BROKEN.test(reason)
      ? transportError("unreachable", `${origin} could not be reached (${detail})`, NEVER_CONNECTED.test(reason))
      : transportError("connection_lost", `the connection to ${origin} was lost (${detail})`, false);
  }
}

export function exchange(runtime: Runtime, head: string, body: string | undefined): Source {
  return new Exchange(runtime, JSON.parse(head), body);
}

export function parseUrl(text: string, base: string | undefined): string | undefined {
  if (!URL.canParse(text, base)) return;
  const { href, origin, protocol, username, password } = new URL(text, base);
  if (protocol !== "http:" && protocol !== "https:") return;
  return JSON.stringify({ href: href.split("#")[0], origin, hasCredentials: Boolean(username || password) });
}
