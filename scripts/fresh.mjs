import { createHash } from "node:crypto";
import { existsSync, globSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { at, output, ROOT } from "./shell.mjs";

/** Runs `make` unless `folder` was made from the same sources. */
export async function unlessFresh(folder, sources, make) {
  const hash = createHash("sha256").update(output("rustc", "--version"));
  for (const file of globSync(sources, { cwd: ROOT }).sort()) hash.update(file).update(readFileSync(at(file)));
  const [stamp, digest] = [at(`${folder}/.sources`), hash.digest("hex")];
  if (existsSync(stamp) && readFileSync(stamp, "utf8") === digest) return;
  rmSync(at(folder), { recursive: true, force: true });
  await make();
  writeFileSync(stamp, digest);
}
