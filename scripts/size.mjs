// Holds each entry's download to its figure in docs/performance.md, so that growth is a decision that a commit explains.

import { readFileSync } from "node:fs";
import { gzipSync } from "node:zlib";
import { build, transform } from "esbuild";
import { FULL, HUB } from "./entries.mjs";
import { announce, at, Failure } from "./shell.mjs";

const PAGE = "docs/performance.md";
const TOLERANCE = 0.03;

const gzippedKb = (bytes) => gzipSync(bytes, { level: 9 }).length / 1000;

/** From the row whose first cell is the entry's name, and whose second is its size. */
function documentedKb({ name }) {
  const row = readFileSync(at(PAGE), "utf8").match(new RegExp(`^\\| \`${name}\` +\\| +([\\d.]+) +\\|`, "m"));
  if (!row) throw new Failure(`${PAGE} has no row with the size of ${name}.`);
  return Number(row[1]);
}

/** As a page downloads it: the JavaScript minified, and both files gzipped. */
async function measuredKb({ name, prefix, wasm }) {
  const { code } = await transform(readFileSync(at(`dist/${prefix}browser.js`)), { minify: true, format: "esm" });
  const [script, binary] = [gzippedKb(code), gzippedKb(readFileSync(at(`dist/${wasm}`)))];
  const total = script + binary;
  announce(`Download of ${name}, gzip: ${total.toFixed(1)} KB (JS ${script.toFixed(1)}, wasm ${binary.toFixed(1)})`);
  return total;
}

/** What pages import of the entries that have no wasm. */
const IMPORTS = [
  { name: "waypost/remote", remote: "*" },
  { name: "waypost/chat", chat: "*" },
  { name: "remoteAgent, toUiMessages, answering", remote: "{ remoteAgent }", chat: "{ toUiMessages, answering }" },
  { name: "…and chatTransport", remote: "{ remoteAgent }", chat: "{ toUiMessages, answering, chatTransport }" },
];

async function importedKb({ name, ...entries }) {
  const lines = Object.entries(entries).map(([entry, names]) => `export ${names} from "waypost/${entry}";`);
  const stdin = { contents: lines.join("\n"), resolveDir: at("") };
  const { outputFiles } = await build({ stdin, bundle: true, minify: true, format: "esm", write: false });
  const size = gzippedKb(outputFiles[0].contents);
  announce(`Download of ${name}, gzip: ${size.toFixed(1)} KB`);
  return size;
}

export async function checkSizes() {
  const changes = [];
  for (const entry of [FULL, HUB, ...IMPORTS]) {
    const [measured, documented] = [await (entry.wasm ? measuredKb : importedKb)(entry), documentedKb(entry)];
    if (Math.abs(measured - documented) <= documented * TOLERANCE) continue;
    changes.push(`${entry.name} is ${measured.toPrecision(3)} KB, but ${PAGE} says ${documented}.`);
  }
  if (changes.length === 0) return;
  throw new Failure(`${changes.join("\n")}\nIf that is meant, change the figure, and say why in the commit.`);
}
