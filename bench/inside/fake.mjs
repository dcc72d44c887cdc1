// A `fetch` that answers at once with replies encoded beforehand, so that only the client is measured.

import { scriptedReply } from "./model.mjs";

const LINE = 'The quick "brown" fox jumps over the lazy dog, again and again.\n';
const ID_BYTES = 48;
const CHUNK_BYTES = 16_384;
const HINTS = { ttlMs: 0, cacheScope: "private" };

const encode = (text) => new TextEncoder().encode(text);
const made = new Map();
const once = (key, make) => made.get(key) ?? made.set(key, make()).get(key);

const textOf = (bytes) => ({ content: [{ type: "text", text: LINE.repeat(bytes / LINE.length) }] });
const row = (_, id) => ({ id, title: `Result number ${id}`, score: id / 8, tags: ["a", "b"], ok: true });
const rowsOf = (bytes) => ({ ...textOf(64), structuredContent: { rows: Array.from({ length: bytes / 84 }, row) } });

const tool = (_, index) => ({
  name: index ? `tool_${index}` : "search",
  description: `Tool ${index}. ${LINE}${LINE}`,
  inputSchema: {
    type: "object",
    required: ["query"],
    properties: {
      query: { type: "string", description: "What to look for" },
      limit: { type: "integer", minimum: 1, maximum: 100 },
      sort: { type: "string", enum: ["new", "old", "best"] },
      [`tags${index}`]: { type: "array", items: { type: "string" } },
    },
  },
});

function streamOf(chunks) {
  let next = 0;
  const pull = (controller) => (next < chunks.length ? controller.enqueue(chunks[next++]) : controller.close());
  return new Response(new ReadableStream({ pull }), { headers: { "content-type": "text/event-stream" } });
}

function canned(key, id, result, streamed = false) {
  const [head, tail] = streamed ? ['data: {"jsonrpc":"2.0","id":', "}\n\n"] : ['{"jsonrpc":"2.0","id":', "}"];
  const write = () =>
    `${head}${" ".repeat(ID_BYTES)},"result":${JSON.stringify({ resultType: "complete", ...result() })}${tail}`;
  const bytes = once(key + streamed, () => encode(write()));
  bytes.set(encode(JSON.stringify(id).padEnd(ID_BYTES)), head.length);
  if (!streamed) return new Response(bytes, { headers: { "content-type": "application/json" } });
  const chunk = (_, index) => bytes.subarray(index * CHUNK_BYTES, (index + 1) * CHUNK_BYTES);
  return streamOf(Array.from({ length: Math.ceil(bytes.length / CHUNK_BYTES) }, chunk));
}

/**
 * Its model makes ten rounds of 20 tokens and a call of `search`, and then says 200 tokens.
 * Each turn has the same ids, unless `freshIds`.
 */
export function fakeNetwork({ tools = 20, bytes = 1024, rows = false, streamed = false, freshIds = false }) {
  const network = { calls: 0, rounds: 0, search: "" };
  network.fetch = async (url, init) => {
    if (String(url).endsWith("/completions")) {
      const round = freshIds ? network.rounds++ : network.rounds++ % 11;
      const reply = () => (round % 11 < 10 ? scriptedReply(round, 20, network.search) : scriptedReply(round, 200));
      return streamOf(once(`round ${round}`, () => reply().map(encode)));
    }
    if (init.method !== "POST") return new Response(null, { status: 405 });
    const { id, method } = JSON.parse(init.body);
    if (method === "server/discover")
      return canned(method, id, () => ({ ...HINTS, supportedVersions: ["2026-07-28"], capabilities: { tools: {} } }));
    if (method === "tools/list")
      return canned(`list ${tools}`, id, () => ({ ...HINTS, tools: Array.from({ length: tools }, tool) }));
    if (method !== "tools/call") throw new Error(`${method} was not expected`);
    network.calls++;
    return canned(`call ${bytes} ${rows}`, id, () => (rows ? rowsOf : textOf)(bytes), streamed);
  };
  return network;
}
