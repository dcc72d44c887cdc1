// The binary of wasm-bindgen that its makers publish, which spares a first build some minutes of compiling.

import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { output, runQuietly } from "./shell.mjs";

const RELEASES = "https://github.com/wasm-bindgen/wasm-bindgen/releases/download";
const TIMEOUT_MS = 60_000;
const TARGETS = {
  "linux x64": "x86_64-unknown-linux-musl",
  "linux arm64": "aarch64-unknown-linux-gnu",
  "darwin x64": "x86_64-apple-darwin",
  "darwin arm64": "aarch64-apple-darwin",
};

/** Puts it in `folder`. Throws unless it then runs here, and has that version. */
export async function downloadWasmBindgen(version, folder, releases = RELEASES) {
  const target = TARGETS[`${process.platform} ${process.arch}`];
  if (!target) throw new Error("there is none for this system");
  const name = `wasm-bindgen-${version}-${target}`;
  const response = await fetch(`${releases}/${version}/${name}.tar.gz`, { signal: AbortSignal.timeout(TIMEOUT_MS) });
  if (!response.ok) throw new Error(`its download answered HTTP ${response.status}`);
  const archive = join(folder, `${name}.tar.gz`);
  mkdirSync(folder, { recursive: true });
  writeFileSync(archive, new Uint8Array(await response.arrayBuffer()));
  runQuietly("tar", ["-xzf", archive, "-C", folder, "--strip-components=1", `${name}/wasm-bindgen`]);
  rmSync(archive);
  if (!output(join(folder, "wasm-bindgen"), "--version")?.endsWith(version)) throw new Error("it does not run here");
}
