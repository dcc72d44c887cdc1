// What to paste into each MCP client.

import { type Connection, clientSetups } from "../../common/clients.ts";
import type { Source } from "../input/source.ts";
import { bold, cyan, dim, err, out } from "../terminal/output.ts";

export interface ServeFlags {
  search?: boolean;
  code?: boolean;
  route?: string;
  agent?: string[];
}

/** A desktop client starts a server in a folder and with a PATH of its own choosing, so every path is whole. */
function commandOf(source: Source, { search, code, route, agent = [] }: ServeFlags): Connection {
  const from = source.file ? ["--config", source.file] : [source.url as string];
  const flags = [
    search ? ["--search"] : [],
    code ? ["--code"] : [],
    route ? ["--route", route] : [],
    ...agent.map((name) => ["--agent", name]),
  ];
  return { command: process.execPath, args: [import.meta.filename, "serve", "--stdio", ...from, ...flags.flat()] };
}

function show(channel: typeof out, setups: ReturnType<typeof clientSetups>): void {
  for (const { client, place, text } of setups) channel.line("\n", bold(client), dim(`  ${place}`), "\n  ", text);
}

export function showHttpSetup(url: string, hasToken: boolean, source: Source, flags: ServeFlags): void {
  out.line("Serving MCP at ", cyan(url));
  const desktop = clientSetups(commandOf(source, flags)).filter(({ needsCommand }) => needsCommand);
  show(out, [...clientSetups({ url, hasToken }), ...desktop]);
  err.line(dim("\nCtrl-C stops."));
}

/** The standard output is the protocol's. */
export function showStdioSetup(source: Source, flags: ServeFlags): void {
  err.line("Serving MCP on the standard input and output. A client starts this command itself:");
  show(err, clientSetups(commandOf(source, flags)));
}
