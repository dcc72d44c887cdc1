// The config's servers as one MCP server, for Claude, Cursor, VS Code and the like.

import { createHash, timingSafeEqual } from "node:crypto";
import { once } from "node:events";
import { createInterface } from "node:readline";
import type { Hub } from "waypost";
import { createGateway, type Gateway, type GatewayOptions } from "waypost/gateway";
import { serve as listen } from "waypost/node";
import { EXIT, mistake, showError } from "../failure.ts";
import { type CommonOptions, openSource, type Source, serversOf } from "../input/source.ts";
import { beginLogin } from "../loopback.ts";
import { chooseGraph, openGraph } from "../run/graphs.ts";
import { type ServeFlags, showHttpSetup, showStdioSetup } from "../serve/setup.ts";
import { AS_GATEWAY, warnOfMissing, withHub } from "../session.ts";
import { stopping } from "../stopping.ts";
import { out } from "../terminal/output.ts";

export const DEFAULT_PORT = 7676;
const SHORTEST_TOKEN = 16;

interface Options extends CommonOptions, ServeFlags {
  stdio?: boolean;
  port?: number;
  host?: string;
  allowOrigin?: string[];
}

const isLoopback = (host: string) => host === "localhost" || host === "::1" || /^127(\.\d+){3}$/.test(host);
const stopped = () => (stopping.aborted ? Promise.resolve() : once(stopping, "abort"));

/** From the environment, since other users of a machine can read a command line. */
function readToken(host: string): string | undefined {
  const token = process.env.WAYPOST_TOKEN?.trim();
  if (isLoopback(host) || (token && token.length >= SHORTEST_TOKEN)) return token || undefined;
  throw mistake(
    `other machines can reach ${host}, so callers must show a token`,
    `Set WAYPOST_TOKEN to ${SHORTEST_TOKEN} or more random characters, as from: openssl rand -hex 24`,
  );
}

function holderOf(token: string): GatewayOptions["authenticate"] {
  const digest = (text: string) => createHash("sha256").update(text).digest();
  return (request) => {
    const given = request.headers.get("authorization")?.replace(/^bearer +/i, "") ?? "";
    return timingSafeEqual(digest(given), digest(token)) ? { id: "token" } : undefined;
  };
}

/** Callers hear of changes only if the hub does. And a client's own config may name this very command. */
function prepare(source: Source): void {
  for (const server of serversOf(source.config).values()) {
    if (source.config.listen === undefined) server.listen ??= true;
    const args = Array.isArray(server.args) ? server.args : [];
    if (["serve", "--stdio", source.file].every((word) => args.includes(word as string))) server.disabled = true;
  }
}

/** A login comes back to this machine, as that of `waypost login` does. One that is open gives its link again. */
function loginLinks(hub: Hub): (server: string) => Promise<string> {
  const open = new Map<string, ReturnType<typeof beginLogin>>();
  return async (server) => {
    let login = open.get(server);
    if (!login) {
      login = beginLogin(hub, server);
      open.set(server, login);
      login
        .then(({ finished }) => finished)
        .catch((error) => stopping.aborted || showError(error))
        .finally(() => open.delete(server));
    }
    return (await login).url;
  };
}

function openGateway(hub: Hub, source: Source, options: Options, token: string | undefined): Gateway {
  const { host = "127.0.0.1", search, code, route, agent = [] } = options;
  const agents = agent.map((name) => [name, openGraph(hub, source, chooseGraph(source, name)).graph]);
  const own = { "~sharesOwnUser": true, "~beginLogin": isLoopback(host) ? loginLinks(hub) : undefined };
  return createGateway({
    hub,
    search,
    code,
    route,
    agents: Object.fromEntries(agents),
    origins: options.allowOrigin,
    authenticate: token === undefined ? undefined : holderOf(token),
    hosts: token !== undefined && isLoopback(host) ? ["localhost"] : undefined,
    ...own,
  });
}

/** A client ends a server by closing its input. */
async function overStdio(gateway: Gateway): Promise<void> {
  const connection = gateway["~connect"]((line) => process.stdout.write(`${line}\n`));
  for await (const line of createInterface({
    input: process.stdin,
    crlfDelay: Number.POSITIVE_INFINITY,
    signal: stopping,
  })) {
    if (line.trim()) connection.receive(line);
  }
  connection.close();
}

export async function serve(given: string | undefined, options: Options): Promise<number> {
  const { stdio, port = DEFAULT_PORT, host = "127.0.0.1" } = options;
  const [source, token] = [await openSource(given, options), stdio ? undefined : readToken(host)];
  prepare(source);

  async function run(hub: Hub): Promise<number> {
    warnOfMissing(hub, source);
    const gateway = openGateway(hub, source, options, token);
    if (stdio) {
      showStdioSetup(source, options);
      await overStdio(gateway);
    } else {
      const server = await listen(gateway, { port, hostname: host });
      const url = `${server.url}/mcp`;
      if (options.json) out.json({ url });
      else showHttpSetup(url, token !== undefined, source, options);
      await stopped();
      await server.close();
    }
    await gateway.close();
    return EXIT.ok;
  }

  return withHub(source, run, AS_GATEWAY);
}
