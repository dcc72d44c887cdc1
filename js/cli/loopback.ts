// A login whose provider sends the browser back to this machine (RFC 8252, section 7.3).

import { spawn } from "node:child_process";
import { once } from "node:events";
import { createServer, type Server, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { type Hub, WaypostError } from "waypost";
import { unlessStopped } from "./stopping.ts";
import { cyan, dim, err } from "./terminal/output.ts";
import { ask, hasTerminal } from "./terminal/prompt.ts";

/** As long as the core keeps a pending login. */
const TIMEOUT_MS = 600_000;

const stateOf = (url: string) => URL.parse(url)?.searchParams.get("state");

function openBrowser(url: string): void {
  const openers: Partial<Record<string, string[]>> = {
    darwin: ["open"],
    win32: ["rundll32", "url.dll,FileProtocolHandler"],
  };
  const [program = "xdg-open", ...args] = process.env.BROWSER
    ? [process.env.BROWSER]
    : (openers[process.platform] ?? []);
  // Where there is no browser, the address has been printed.
  spawn(program, [...args, url], { stdio: "ignore", detached: true })
    .on("error", () => {})
    .unref();
}

/** On any free port, unless the client was registered with a loopback address. Gives the address. */
async function listen(listener: Server, configured: string | undefined): Promise<string> {
  const wanted = /^http:\/\/(127\.0\.0\.1|localhost|\[::1\]):\d/.test(configured ?? "") && URL.parse(configured ?? "");
  const [port, host] = wanted
    ? [Number(wanted.port), wanted.hostname === "[::1]" ? "::1" : "127.0.0.1"]
    : [0, "127.0.0.1"];
  await once(listener.listen(port, host), "listening").catch((error) => {
    const hint = "End the program that has the port, or change the server's oauth.redirectUrl.";
    throw new WaypostError({ code: "oauth_failed", message: `cannot wait for the login: ${error.message}`, hint });
  });
  return (wanted && configured) || `http://127.0.0.1:${(listener.address() as AddressInfo).port}/callback`;
}

/** A browser on another machine cannot come back here, but its user can bring the address. */
async function askForAddress(state: unknown, signal: AbortSignal): Promise<string> {
  for (;;) {
    const url = await ask([dim("Waiting. If the browser ends on a page that does not load, paste its address:")], {
      signal,
    });
    if (stateOf(url) === state) return url;
  }
}

interface Login {
  /** Where to send the user. */
  url: string;
  /** Takes the address that the browser ended on, in place of the browser. */
  finishWith(address: Promise<string>): void;
  finished: Promise<void>;
}

/** Where the login came back to, and the browser's request if that is how. */
type Callback = { url: string; page?: ServerResponse };

async function finish(hub: Hub, { url, page }: Callback): Promise<void> {
  const tell = async (status: number, text: string) => {
    const headers = { "content-type": "text/plain; charset=utf-8", connection: "close" };
    if (page && !page.closed) await once(page.writeHead(status, headers).end(text), "close");
  };
  await unlessStopped(hub.finishLogin(url)).catch(async (error) => {
    await tell(400, "The login failed. The terminal says why.");
    throw error;
  });
  await tell(200, "You are logged in. You can close this tab.");
}

export async function beginLogin(hub: Hub, server: string): Promise<Login> {
  const listener = createServer();
  const stopListening = () => listener.close().closeAllConnections();
  const redirectUrl = await listen(listener, hub.status()[server]?.redirectUrl);
  const { url } = await unlessStopped(hub.login(server, { redirectUrl })).catch((error) => {
    stopListening();
    throw error;
  });
  const callback = Promise.withResolvers<Callback>();
  const message = "the login was not finished in time";
  const late = new WaypostError({ code: "oauth_failed", message, hint: "Log in again." });
  const timer = setTimeout(() => callback.reject(late), TIMEOUT_MS);
  listener.on("request", (request, page) => {
    const address = URL.parse(request.url ?? "", redirectUrl)?.href ?? "";
    if (stateOf(address) === stateOf(url)) callback.resolve({ url: address, page });
    else page.writeHead(404).end();
  });
  const finished = unlessStopped(callback.promise)
    .then((came) => finish(hub, came))
    .finally(() => {
      clearTimeout(timer);
      stopListening();
    });
  const finishWith = (address: Promise<string>) =>
    void address.then((url) => callback.resolve({ url }), callback.reject);
  return { url, finishWith, finished };
}

export async function logIn(hub: Hub, server: string, opensBrowser: boolean): Promise<void> {
  const [{ url, finishWith, finished }, ended] = [await beginLogin(hub, server), new AbortController()];
  err.line(`To log in to ${server}, open:\n\n  `, cyan(url), "\n");
  if (hasTerminal && opensBrowser) openBrowser(url);
  const typing = hasTerminal ? askForAddress(stateOf(url), ended.signal) : undefined;
  if (typing) finishWith(typing);
  try {
    await finished;
  } finally {
    ended.abort();
    await typing?.catch(() => {});
  }
}
