// Which of the slow preparations some test files need. A file needs one if it names it, or imports a file that does,
// so there is no list of tests to keep up. What is not prepared is absent, and a test that uses it unnamed fails.

import { existsSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { at } from "./shell.mjs";

const RELATIVE_IMPORT = /\b(?:from|import) ?\(?"(\.\.?\/[^"]+\.mjs)"/g;

/** The text of `files`, and of all the checkout's modules that they import, however indirectly. */
function sourcesOf(files) {
  const reached = new Set(files);
  const sources = [];
  for (const file of reached) {
    const source = readFileSync(at(file), "utf8");
    sources.push(source);
    for (const [, path] of source.matchAll(RELATIVE_IMPORT)) {
      // A test may hold, as text, a program whose imports are its own.
      const imported = join(dirname(file), path);
      if (existsSync(at(imported))) reached.add(imported);
    }
  }
  return sources.join("\n");
}

export function needsOf(files) {
  const sources = sourcesOf(files);
  return {
    chromium: sources.includes("WAYPOST_CHROMIUM"),
    firefox: sources.includes("WAYPOST_FIREFOX"),
    python: sources.includes("WAYPOST_PYTHON"),
    postgres: sources.includes("WAYPOST_POSTGRES"),
    hubEntry: sources.includes("waypost/hub"),
    worker: sources.includes("dist/worker"),
  };
}
