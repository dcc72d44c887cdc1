// Running other programs. Like all that `run.mjs` loads before `npm ci`, it imports no package.

import { spawn, spawnSync } from "node:child_process";
import { accessSync, constants } from "node:fs";
import { delimiter, join } from "node:path";
import { fileURLToPath } from "node:url";

export const ROOT = fileURLToPath(new URL("..", import.meta.url));
export const at = (path) => join(ROOT, path);

/** Turns off what the tools would otherwise send home or fetch. */
export const QUIET = {
  WRANGLER_SEND_METRICS: "false",
  WRANGLER_SEND_ERROR_REPORTS: "false",
  WRANGLER_HIDE_BANNER: "true",
  CLOUDFLARE_CF_FETCH_ENABLED: "false",
  npm_config_update_notifier: "false",
  NEXT_TELEMETRY_DISABLED: "1",
  DENO_NO_UPDATE_CHECK: "1",
  DO_NOT_TRACK: "1",
  PIP_DISABLE_PIP_VERSION_CHECK: "1",
};

/** A failure whose message is all that the user needs. */
export class Failure extends Error {}

/** On stderr, since `npm pack --json` owns stdout. */
export const announce = (step) => console.error(`\n▶ ${step}`);

export function run(program, args, { env, ...options } = {}) {
  return new Promise((resolve, reject) => {
    spawn(program, args, { cwd: ROOT, stdio: ["ignore", 2, 2], env: { ...process.env, ...env }, ...options })
      .on("error", (error) => reject(new Failure(`${program} could not be started: ${error.message}`)))
      .on("exit", (code) => (code === 0 ? resolve() : reject(new Failure(`Failed: ${program} ${args.join(" ")}`))));
  });
}

/**
 * Like `run`, but what the program prints is shown only if it fails. It is for installers, which warn of things that
 * are not the user's to mend, such as their own dependencies and the PATH.
 */
export function runQuietly(program, args) {
  const options = { cwd: ROOT, stdio: ["ignore", "pipe", "pipe"], encoding: "utf8", maxBuffer: Infinity };
  const { status, error, stdout, stderr } = spawnSync(program, args, options);
  if (error) throw new Failure(`${program} could not be started: ${error.message}`);
  if (status !== 0) throw new Failure(`${stdout}${stderr}\nFailed: ${program} ${args.join(" ")}`);
}

/** What a program prints, or `undefined` if it is missing or fails. */
export function output(program, ...args) {
  const { status, stdout } = spawnSync(program, args, { cwd: ROOT, encoding: "utf8" });
  return status === 0 ? stdout.trim() : undefined;
}

export function onPath(name) {
  const folders = (process.env.PATH ?? "").split(delimiter);
  return folders.map((folder) => join(folder, name)).find(isExecutable);
}

export function isExecutable(path) {
  try {
    accessSync(path, constants.X_OK);
    return true;
  } catch {
    return false;
  }
}

export function putOnPath(folder) {
  process.env.PATH = folder + delimiter + process.env.PATH;
}
