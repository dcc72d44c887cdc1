import { messageOf, transportError } from "./errors.ts";
import type { Runtime, Source } from "./runtime.ts";

/** The causes by which Node says that it never had a connection. Browsers and Workers do not tell. */
const NEVER_CONNECTED =
  /^(ECONNREFUSED|ENOTFOUND|EAI_AGAIN|UND_ERR_CONNECT_TIMEOUT|ConnectionRefused)$|CERT|^bad port$/;
const BROKEN = /^(ECONNRESET|EPIPE|UND_ERR_SOCKET)$/;

interface Head {
  method: string;
  url: string;
  headers: [string, string][];
  mode: "manual" | "follow" | "opaque";
}

class Exchange implements Source {
  readonly head: Promise<string>;
  readonly #url: string;
  readonly #abort = new AbortController();
  #reader?: ReadableStreamDefaultReader<Uint8Array>;
  #pending = true;

  constructor(send: typeof fetch, head: Head, body: string | undefined) {
    this.#url = head.url;
    this.head = this.#send(send, head, body);
  }

  async #send(send: typeof fetch, { method, url, headers, mode }: Head, body: string | undefined) {
    try {
      const how: RequestInit = mode === "opaque" ? { mode: "no-cors" } : { redirect: mode };
      const { signal } = this.#abort;
      const response = await send(url, { method, headers: Object.fromEntries(headers), body, signal, ...how });
      this.#reader = response.body?.getReader();
      this.#pending = false;
      // An app's own `fetch` may ignore the signal.
      if (signal.aborted) void this.close();
      return JSON.stringify({
        status: response.status,
        url: response.url,
        headers: Object.fromEntries(response.headers),
      });
    } catch (thrown) {
      throw this.#failure(thrown);
    }
  }

  async read() {
    try {
      const chunk = await this.#reader?.read();
      if (chunk?.done) this.#reader = undefined;
      return chunk?.value;
    } catch (thrown) {
      throw this.#failure(thrown);
    }
  }

  async close() {
    if (this.#pending) this.#abort.abort();
    else await this.#reader?.cancel().catch(() => {});
  }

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
  return new Exchange(runtime.fetch ?? fetch, JSON.parse(head), body);
}

export function parseUrl(text: string, base: string | undefined): string | undefined {
  if (!URL.canParse(text, base)) return;
  const { href, origin, protocol, username, password } = new URL(text, base);
  if (protocol !== "http:" && protocol !== "https:") return;
  return JSON.stringify({ href: href.split("#")[0], origin, hasCredentials: Boolean(username || password) });
}
