// The pages that are written from something else. `npm run generate` writes them, and `tests/docs` compares them.

import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { at } from "../shell.mjs";
import { llmsText } from "./llms.mjs";
import { REFERENCE, referencePages } from "./reference.mjs";

/** Each page's text by its path. The package must have been built. */
export const generatedDocs = () => ({ ...referencePages(), "llms.txt": llmsText() });

export function writeGeneratedDocs() {
  const pages = generatedDocs();
  rmSync(at(REFERENCE), { recursive: true, force: true });
  mkdirSync(at(REFERENCE));
  for (const [path, text] of Object.entries(pages)) writeFileSync(at(path), text);
}
