// Runs the job with one adapter, and prints what that cost. The servers and the model answer from memory.

import assert from "node:assert/strict";
import { fakeServer } from "waypost/testing";
import { SCRIPT } from "../../examples/code-mode/pretend-model.js";
import { shop } from "../../examples/code-mode/shop.js";

const WARM_UP_ROUNDS = 5;
const [adapter, way, rounds] = process.argv.slice(2);

const late = Array.from({ length: 20 }, (_, n) => (n * 250 * 7) % 5000);
/** The calls of each reply. Without a script, the model is as thrifty as it can be: it makes all that it can at once. */
const REPLIES = {
  script: [[["run_code", { code: SCRIPT, js: SCRIPT }]]],
  calls: [
    [
      ["crm__customers", {}],
      ["billing__invoices", {}],
    ],
    late.map((customerId) => ["crm__flag", { customerId, note: "INV-0000 is overdue" }]),
    [["billing__remind", { emails: late.map((id) => `customer${id}@example.com`) }]],
  ],
}[way];

let cost;
const servers = Object.entries(shop(() => ++cost.writes)).map(([name, tools]) => [name, fakeServer({ tools })]);
const urls = Object.fromEntries(servers.map(([name, { url }]) => [name, url]));

function reply(body) {
  cost.bytes += Buffer.byteLength(body);
  const calls = REPLIES[cost.requests++];
  // Each contender names the script's argument in its own way.
  const known = [adapter.endsWith("vercel.mjs") ? "js" : "code"];
  const written = (name, args) => JSON.stringify(args, name === "run_code" ? known : undefined);
  const tool_calls = calls?.map(([name, args], index) => ({
    index,
    id: `call_${cost.requests}_${index}`,
    type: "function",
    function: { name, arguments: written(name, args) },
  }));
  const choice = {
    index: 0,
    delta: calls ? { tool_calls } : { content: "Done." },
    finish_reason: calls ? "tool_calls" : "stop",
  };
  const events = `data: ${JSON.stringify({ choices: [choice] })}\n\ndata: [DONE]\n\n`;
  return new Response(events, { headers: { "content-type": "text/event-stream" } });
}

async function fetch(url, init) {
  const server = servers.find(([, each]) => each.url === String(url))?.[1];
  return server ? server.fetch(url, init) : reply(init.body);
}

const { prepare } = await import(adapter);
const run = await prepare({ urls, fetch, baseUrl: "https://model.invalid/v1", way });
const samples = [];
for (let round = -WARM_UP_ROUNDS; round < Number(rounds); round++) {
  cost = { bytes: 0, requests: 0, writes: 0 };
  const before = process.cpuUsage();
  await run("Flag the business customers whose invoices are more than 30 days late, and remind them.");
  const { user, system } = process.cpuUsage(before);
  assert.equal(cost.writes, 21);
  if (round >= 0) samples.push((user + system) / 1000);
}
console.log(JSON.stringify({ ...cost, samples }));
process.exit();
