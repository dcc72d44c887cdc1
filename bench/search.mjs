// How often a search finds the right tool, with words alone and with real models, which it downloads.

import { cpSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { connect, memoryStore } from "waypost";
import { fakeServer } from "waypost/testing";
import { at } from "../scripts/shell.mjs";
import { installWith } from "./install.mjs";
import { printTable, rounded } from "./report.mjs";

async function cpuMsOf(work) {
  const before = process.cpuUsage();
  await work();
  const { user, system } = process.cpuUsage(before);
  return (user + system) / 1000;
}

async function measure(tools, queries, options) {
  const server = fakeServer({
    tools: Object.fromEntries(tools.map(({ name, description }) => [name, { description, run() {} }])),
  });
  const store = memoryStore();
  const open = () => connect({ mcpServers: { s: { url: server.url } } }, { fetch: server.fetch, store, ...options });
  const [hub, later, places] = [await open(), await open(), []];
  const first = await cpuMsOf(() => hub.searchTools(queries[0].query));
  const stored = await cpuMsOf(() => later.searchTools(queries[0].query));
  const all = await cpuMsOf(async () => {
    for (const { query, tool } of queries) {
      places.push((await hub.searchTools(query, { limit: 5 })).findIndex(({ originalName }) => originalName === tool));
    }
  });
  await Promise.all([hub.close(), later.close()]);
  const share = (counts) => `${((100 * places.filter(counts).length) / places.length).toFixed(1)}%`;
  return [
    share((place) => place === 0),
    share((place) => place >= 0),
    ...[all / queries.length, first, stored].map(rounded),
  ];
}

/** `data` is a folder with `tools.json` and `queries.jsonl`. */
export async function reportSearch(data) {
  const read = (name) => readFileSync(join(data, name), "utf8");
  const [tools, queries] = [
    JSON.parse(read("tools.json")),
    read("queries.jsonl")
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line)),
  ];
  const folder = await installWith("search", { "@huggingface/transformers": "4.3.2" });
  cpSync(at("bench/search-models.mjs"), join(folder, "models.mjs"));
  const { embed, rerank } = await import(join(folder, "models.mjs"));
  const table = [
    ["Search by", "Right tool first", "In the first five", "A search, ms", "The first, ms", "With stored vectors, ms"],
  ];
  for (const [title, options] of [
    ["Words", {}],
    ["Words and `embed`", { embed }],
    ["Words, `embed` and `rerank`", { embed, rerank }],
  ]) {
    table.push([title, ...(await measure(tools, queries, options))]);
  }
  printTable(`Finding one of ${tools.length} tools, for ${queries.length} queries`, table);
}
