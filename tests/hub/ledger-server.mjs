// An SDK server in a process of its own, which notes each write in a file. Arguments: the port, and the file.

import { appendFileSync } from "node:fs";
import { createServer } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import { toNodeHandler } from "@modelcontextprotocol/node";
import { createMcpHandler, McpServer } from "@modelcontextprotocol/server";
import { z } from "zod";

const [port, ledger] = process.argv.slice(2);
const answer = () => sleep(5, { content: [{ type: "text", text: String(process.pid) }] });

function create() {
  const server = new McpServer({ name: "ledger", version: "1" });
  server.registerTool("read", { annotations: { readOnlyHint: true } }, answer);
  server.registerTool("write", { inputSchema: z.object({ id: z.number() }) }, ({ id }) => {
    appendFileSync(ledger, `${id}\n`);
    return answer();
  });
  return server;
}

const http = createServer(toNodeHandler({ fetch: createMcpHandler(create).fetch }));
http.listen(Number(port), "127.0.0.1", () => process.send(http.address().port));
