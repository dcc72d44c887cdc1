// A badly behaved stdio server: it chatters on both outputs, starts a child, and ignores requests to end.

import { spawn } from "node:child_process";
import { createInterface } from "node:readline";

const STUBBORN = "process.on('SIGTERM', () => {}); setInterval(() => {}, 1000)";
const child = spawn(process.execPath, ["-e", STUBBORN], { stdio: "ignore" });
process.on("SIGTERM", () => {});
console.log("Starting up...");

for await (const line of createInterface({ input: process.stdin })) {
  const { id, method, params } = JSON.parse(line);
  const send = (reply) => console.log(JSON.stringify({ jsonrpc: "2.0", id, ...reply }));
  if (method === "initialize") send({ result: { protocolVersion: "2025-11-25", capabilities: { tools: {} } } });
  else if (method === "tools/list") send({ result: { tools: [{ name: "about" }, { name: "crash" }] } });
  else if (params?.name === "crash")
    process.stderr.write(`${"noise\n".repeat(100_000)}out of cheese`, () => process.exit(3));
  else if (params?.name)
    send({ result: { content: [], structuredContent: { pids: [process.pid, child.pid], env: process.env } } });
  else if (id) send({ error: { code: -32601, message: "Method not found" } });
}
