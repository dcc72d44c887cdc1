// The two files that outlast a command. Only their owner can read them.

import { createHash } from "node:crypto";
import { chmodSync, closeSync, existsSync, mkdirSync, openSync } from "node:fs";
import { dirname, join } from "node:path";
import envPaths from "env-paths";
import { type Store, WaypostError } from "waypost";
import { reasonOf } from "./failure.ts";

async function openPrivately(path: string) {
  try {
    mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
    // Made first, since SQLite would make it readable by all. Its journal takes the same mode.
    closeSync(openSync(path, "a", 0o600));
    chmodSync(path, 0o600);
  } catch (error) {
    const message = `cannot write to ${path}: ${reasonOf(error)}`;
    throw new WaypostError({
      code: "store_failed",
      message,
      hint: "Check that its folder is yours, and the disk not full.",
    });
  }
  // Node 22 warns that SQLite is experimental, which is nothing that a user can act on.
  process.removeAllListeners("warning");
  return (await import("waypost/node")).sqliteStore(path);
}

/** The file is made by the first write, so a command that only looks leaves nothing behind. */
function fileStore(name: string) {
  const path = join(envPaths("waypost", { suffix: "" }).data, name);
  let opening: ReturnType<typeof openPrivately> | undefined;
  const open = () => (opening ??= openPrivately(path));
  const store: Store = {
    get: async (key) => (existsSync(path) ? (await open()).get(key) : undefined),
    list: async (prefix, page) => (existsSync(path) ? (await open()).list(prefix, page) : []),
    commit: async (change) => (await open()).commit(change),
  };
  return { ...store, path, close: async () => (await opening?.catch(() => undefined))?.close() };
}

export const threads = fileStore("threads.db");

export const logins = fileStore("logins.db");

const PINS_PREFIX = "user//pins/";

/** Logins go by a server's address, and serve all projects. Pins go by its name, which two configs may both use. */
export function loginsAndPinsOf(config = ""): Store {
  const own = `${PINS_PREFIX}${createHash("sha256").update(config).digest("hex").slice(0, 16)}/`;
  const stored = (key: string) => (key.startsWith(PINS_PREFIX) ? key.replace(PINS_PREFIX, own) : key);
  const storedEntry = <Value>([key, value]: [string, Value]): [string, Value] => [stored(key), value];
  return {
    get: (key) => logins.get(stored(key)),
    list: async (prefix, page) =>
      (await logins.list(stored(prefix), page)).map(([key, value]) => [key.replace(own, PINS_PREFIX), value]),
    commit: ({ expect, put, delete: deleted }) =>
      logins.commit({ expect: expect?.map(storedEntry), put: put?.map(storedEntry), delete: deleted?.map(stored) }),
  };
}

const DUE_PREFIX = "due/";

/**
 * The threads, for the graphs of one config. All projects share the file, and most have a graph named `agent`. So each
 * entry of the index says which config made it, or one project's schedule could run on another's servers.
 */
export function threadsOf(config: string | undefined, { wakesAll = false } = {}): Store {
  const marked = ([key, value]: [string, string]): [string, string] =>
    key.startsWith(DUE_PREFIX) ? [key, JSON.stringify({ ...JSON.parse(value), config })] : [key, value];
  return {
    get: threads.get,
    commit: (change) => threads.commit({ ...change, put: change.put?.map(marked) }),
    async list(prefix, page) {
      if (wakesAll || !prefix.startsWith(DUE_PREFIX)) return threads.list(prefix, page);
      const entries = await threads.list(prefix, { after: page?.after });
      return entries.filter(([, value]) => JSON.parse(value).config === config).slice(0, page?.limit);
    },
  };
}
