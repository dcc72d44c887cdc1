// The job of `examples/code-mode`, done call by call and by a script. Each contender has a process of its own.

import { cpSync } from "node:fs";
import { join } from "node:path";
import { at, output } from "../scripts/shell.mjs";
import { installWith } from "./install.mjs";
import { printTable, rounded, withSpread } from "./report.mjs";

const PEER = {
  "@ai-sdk/code-mode": "1.0.42",
  ai: "7.0.85",
  "@ai-sdk/mcp": "2.0.108",
  "@ai-sdk/openai-compatible": "3.0.103",
  zod: "4.6.7",
};

export async function reportCode(rounds) {
  const folder = await installWith("code-mode", PEER);
  cpSync(at("bench/code/vercel.mjs"), join(folder, "vercel.mjs"));
  const table = [["Agent", "KB sent to the model", "Calls of the model", "CPU, ms"]];
  for (const [title, adapter, way] of [
    ["Waypost, with results shown whole", at("bench/code/waypost.mjs"), "calls"],
    ["Waypost's code mode", at("bench/code/waypost.mjs"), "script"],
    ["The AI SDK's code mode", join(folder, "vercel.mjs"), "script"],
  ]) {
    const { bytes, requests, samples } = JSON.parse(
      output(process.execPath, at("bench/code/job.mjs"), adapter, way, `${rounds}`),
    );
    table.push([title, rounded(bytes / 1000), `${requests}`, withSpread(samples)]);
  }
  printTable("Joining 10,000 rows, with 21 writes", table);
}
