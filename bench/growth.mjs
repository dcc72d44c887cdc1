// Waypost alone in workerd: what ten times the work costs, and whether long use leaves anything behind.

import { chat, warm, withHost } from "./measure.mjs";
import { median, printTable, rounded } from "./report.mjs";

const MB = 1 << 20;
/** workerd has no limit of its own. With these, work that needs more of the JavaScript heap ends the process. */
const HEAP_MB = 60;
const CAPPED = [`--max-old-space-size=${HEAP_MB - 12}`, "--max-semi-space-size=4"];

const GROWN = [
  ["1,000 to 10,000 tools", (factor) => ({ job: "list", tools: 1000 * factor })],
  ["1,000 to 10,000 messages", (factor) => ({ job: "chat", messages: 1000 * factor })],
  ["A result of 1 to 10 MB", (factor) => ({ job: "calls", bytes: MB * factor })],
  ["The same in rows", (factor) => ({ job: "calls", bytes: MB * factor, rows: true })],
  ["10 to 100 servers", (factor) => ({ job: "list", tools: 20, servers: 10 * factor })],
];

const LONG = [
  ["100,000 calls", { job: "calls", times: 10_000 }],
  ["1,000 connects and closes", { job: "list", tools: 20, times: 100 }],
  ["1,000 agent turns", { job: "turn", times: 100 }],
];

/** Gives the time of one repeat, and the size of wasm's memory, which never shrinks. */
async function cost(start, rounds, request) {
  let wasmBytes;
  async function watched() {
    const host = await start(CAPPED);
    async function work(request) {
      const reply = await host.work(request);
      ({ wasmBytes } = reply);
      return reply;
    }
    return { ...host, work };
  }
  const { waypost } = await (request.job === "chat"
    ? chat({ waypost: watched }, rounds, request.messages)
    : warm({ waypost: watched }, rounds, request));
  return { ms: median(waypost), mb: wasmBytes / MB };
}

export async function reportGrowth({ clients, engines }, rounds) {
  const change = (from, to) => `${rounded(from)} to ${rounded(to)} (${rounded(to / from)}×)`;
  const grown = [["Work", "CPU, ms", "Wasm memory, MB"]];
  for (const [title, at] of GROWN) {
    const start = (at(1).job === "chat" ? engines : clients).waypost;
    const [usual, tenfold] = [await cost(start, rounds, at(1)), await cost(start, rounds, at(10))];
    grown.push([title, change(usual.ms, tenfold.ms), change(usual.mb, tenfold.mb)]);
  }
  printTable(`Ten times the work, in workerd with a heap of ${HEAP_MB} MB`, grown);

  const long = [["Work", "Wasm memory after a tenth, MB", "After all"]];
  for (const [title, tenth] of LONG) {
    const sizes = [];
    await withHost(
      () => clients.waypost(CAPPED),
      async (host) => {
        while (sizes.length < 10) sizes.push(rounded((await host.work(tenth)).wasmBytes / MB));
      },
    );
    long.push([title, sizes[0], sizes.at(-1)]);
  }
  printTable("Long use", long);
}
