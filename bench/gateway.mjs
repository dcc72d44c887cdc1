// One call through a proxy, each in a process of its own, and many calls at once.

import { spawn } from "node:child_process";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { at, run } from "../scripts/shell.mjs";
import { cached } from "../scripts/toolchain.mjs";
import { cpuMs } from "./hosts.mjs";
import { median, printTable, rounded, withSpread } from "./report.mjs";
import { startServers } from "./servers.mjs";

const FASTMCP = "fastmcp==4.2.12";
const CALLERS = 1000;
const PATIENCE_MS = 60_000;
const WARM_UP_ROUNDS = 15;
const QUERY = "x".repeat(1000);

const VERSION = "2026-07-28";
const REQUEST = {
  method: "POST",
  headers: {
    "content-type": "application/json",
    accept: "application/json, text/event-stream",
    "mcp-protocol-version": VERSION,
    "mcp-method": "tools/call",
    "mcp-name": "search",
  },
  body: JSON.stringify({
    jsonrpc: "2.0",
    id: 1,
    method: "tools/call",
    params: {
      name: "search",
      arguments: { query: QUERY },
      _meta: { "io.modelcontextprotocol/protocolVersion": VERSION, "io.modelcontextprotocol/clientCapabilities": {} },
    },
  }),
};

async function installFastMcp() {
  const folder = await cached(`python-${FASTMCP.replace("==", "-")}`, async (folder) => {
    await run("python3", ["-m", "venv", folder]);
    await run(join(folder, "bin/python"), ["-m", "pip", "install", "--quiet", FASTMCP]);
  });
  return join(folder, "bin/python");
}

async function startProxy(program, script, upstream) {
  const env = { FASTMCP_CHECK_FOR_UPDATES: "off" };
  const child = spawn(program, [at(`bench/proxies/${script}`), upstream], { env, stdio: ["ignore", "pipe", "ignore"] });
  for await (const line of createInterface(child.stdout)) {
    if (line.startsWith("listening at ")) return { child, url: line.split(" ").at(-1) };
  }
  throw new Error(`${script} ended before it listened.`);
}

async function call(url) {
  const text = await (await fetch(url, { ...REQUEST, signal: AbortSignal.timeout(PATIENCE_MS) })).text();
  if (!text.includes(`docs:${QUERY}`)) throw new Error(text.slice(0, 500));
}

/** Microseconds of the proxy's CPU for each of its `calls`, made one after another. */
async function sample({ child, url, calls }) {
  const before = cpuMs(child.pid);
  for (let made = 0; made < calls; made++) await call(url);
  return ((cpuMs(child.pid) - before) * 1000) / calls;
}

async function crowd({ url }) {
  const began = performance.now();
  const outcomes = await Promise.allSettled(Array.from({ length: CALLERS }, () => call(url)));
  return [`${outcomes.filter(({ reason }) => reason).length}`, rounded((performance.now() - began) / 1000)];
}

export async function reportGateway(rounds) {
  const [python, { urls, close }, proxies] = [await installFastMcp(), await startServers(), []];
  try {
    for (const [title, program, script, calls] of [
      ["Waypost", process.execPath, "waypost.mjs", 200],
      ["Official client and server", process.execPath, "sdk.mjs", 200],
      ["FastMCP", python, "fastmcp_proxy.py", 5],
    ]) {
      proxies.push({ title, calls, samples: [], ...(await startProxy(program, script, urls.docs)) });
    }
    for (let round = -WARM_UP_ROUNDS; round < rounds; round++) {
      for (const proxy of proxies) proxy.samples[Math.max(round, 0)] = await sample(proxy);
    }
    const table = [
      ["Proxy", "A 1 KB call, µs", "Waypost takes", `Errors of ${rounded(CALLERS)} at once`, "Seconds for those"],
    ];
    for (const proxy of proxies) {
      const ratio = median(proxy.samples.map((us, round) => proxies[0].samples[round] / us));
      table.push([proxy.title, withSpread(proxy.samples), `${Number(ratio.toPrecision(2))}`, ...(await crowd(proxy))]);
    }
    printTable("Through a gateway", table);
  } finally {
    for (const { child } of proxies) child.kill("SIGKILL");
    close();
  }
}
