// What MCP clients are told, so that they use a gateway.

import { commandLine } from "./text.ts";

export type Connection = { url: string; hasToken: boolean } | { command: string; args: string[] };

export interface ClientSetup {
  client: string;
  /** Where `text` goes. */
  place: string;
  text: string;
  /** Its config file takes no address. */
  needsCommand?: true;
}

const NAME = "waypost";
/** The token itself is not shown. */
const AUTHORIZATION = "Bearer <token>";

export function clientSetups(connection: Connection): ClientSetup[] {
  const isHttp = "url" in connection;
  const headers = isHttp && connection.hasToken ? { Authorization: AUTHORIZATION } : undefined;
  const entry = isHttp ? { url: connection.url, headers } : connection;
  const words = isHttp
    ? ["--transport", "http", NAME, connection.url, ...(headers ? ["--header", `Authorization: ${AUTHORIZATION}`] : [])]
    : [NAME, "--", connection.command, ...connection.args];
  const usual = JSON.stringify({ mcpServers: { [NAME]: entry } });
  const typed = JSON.stringify({ servers: { [NAME]: { type: isHttp ? "http" : "stdio", ...entry } } });
  const setups: ClientSetup[] = [
    { client: "Claude Code", place: "in a terminal", text: commandLine("claude", "mcp", "add", ...words) },
    { client: "Cursor", place: ".cursor/mcp.json", text: usual },
    { client: "VS Code", place: ".vscode/mcp.json", text: typed },
  ];
  const desktop = {
    client: "Claude Desktop",
    place: "claude_desktop_config.json",
    text: usual,
    needsCommand: true,
  } as const;
  return isHttp ? setups : [...setups, desktop];
}
