// Servers that others wrote, as processes.

import { spawn, spawnSync } from "node:child_process";
import { fileURLToPath } from "node:url";

export const file = (path) => fileURLToPath(new URL(`../../${path}`, import.meta.url));
export const officialServer = (name) => file(`node_modules/@modelcontextprotocol/server-${name}/dist/index.js`);
export const ON_LOOPBACK = ["--import", file("tests/support/loopback.mjs")];

/** Starts a program with an empty environment, for as long as the test `t`, and gives the origin that it prints. */
export function startProgram(t, program, args) {
  const child = spawn(program, args, { env: {}, stdio: ["ignore", "pipe", "pipe"] });
  t.after(() => child.kill());
  return new Promise((resolve, reject) => {
    let printed = "";
    const read = (chunk) => {
      printed += chunk;
      const [, origin] = printed.match(/listening at (\S+)\n/) ?? [];
      if (origin) resolve(origin);
    };
    child.stdout.on("data", read);
    child.stderr.on("data", read);
    child.on("error", reject).on("exit", () => reject(new Error(`${program} ended:\n${printed}`)));
  });
}

export async function startEverything(t, transport = "streamableHttp") {
  const origin = await startProgram(t, process.execPath, [...ON_LOOPBACK, officialServer("everything"), transport]);
  return `${origin}/${transport === "sse" ? "sse" : "mcp"}`;
}

/** A process that has ended but that nobody has collected does not count. */
export const isRunning = (pid) => /^\s*[^Z\s]/.test(spawnSync("ps", ["-o", "stat=", "-p", `${pid}`]).stdout);
