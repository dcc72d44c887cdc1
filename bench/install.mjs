// Each contender gets a project of its own, since they want different versions of the same packages.

import { cpSync, existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { announce, at, run } from "../scripts/shell.mjs";

const PEERS = JSON.parse(readFileSync(at("bench/peers.json")));
export const CONTENDERS = [...Object.keys(PEERS), "waypost"];

async function installPeer(folder, dependencies) {
  const [path, manifest] = [join(folder, "package.json"), JSON.stringify({ type: "module", dependencies })];
  const isInstalled = existsSync(join(folder, "package-lock.json")) && readFileSync(path, "utf8") === manifest;
  if (isInstalled) return;
  announce(`Installing a peer in ${folder}`);
  writeFileSync(path, manifest);
  await run("npm", ["install", "--ignore-scripts", "--no-audit", "--no-fund"], { cwd: folder });
}

/** A project for one benchmark alone. */
export async function installWith(name, dependencies) {
  const folder = at(`bench/.work/${name}`);
  mkdirSync(folder, { recursive: true });
  await installPeer(folder, dependencies);
  return folder;
}

/** Gives the project's folder. Waypost's has no manifest, so it finds the checkout's own package by name. */
export async function install(name) {
  const folder = at(`bench/.work/${name}`);
  mkdirSync(folder, { recursive: true });
  if (PEERS[name]) await installPeer(folder, PEERS[name]);
  cpSync(at("bench/adapters"), folder, { recursive: true });
  return folder;
}
