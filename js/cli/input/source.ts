// Where a command's servers come from: a config file, or one server's URL.

import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { basename, dirname, resolve } from "node:path";
import { type Config, type ErrorData, type ServerConfig, WaypostError } from "waypost";
import { ADDRESS_KEYS, MIXED_LIST, SERVER_LISTS } from "../../common/config.ts";
import { commandLine } from "../../common/text.ts";
import { mistake } from "../failure.ts";
import { parseJson } from "./arguments.ts";
import { Document, isRecord, readText } from "./document.ts";
import { type Lock, readLock, withLock } from "./lock.ts";

/** How this program was started, so that the commands that it suggests can be pasted. */
const SELF = process.env.npm_command === "exec" ? ["npx", "waypost"] : ["waypost"];
const OWN_FILES = ["waypost.json", "waypost.jsonc", "waypost.yaml", "waypost.yml"];
const WRANGLER_FILES = ["wrangler.jsonc", "wrangler.json"];
const PROJECT_SETTINGS = [".vscode", ".cursor"];
const WRANGLER_PATH = "vars.WAYPOST_CONFIG";

/** The options that every command takes, and `--header`. */
export interface CommonOptions {
  json?: boolean;
  config?: string;
  header?: string[];
}

export interface Source {
  /** Not checked: that is the core's work. */
  config: Config;
  /** The project's folder, if the file is in an editor's folder of settings. */
  workspaceFolder?: string;
  /** Whether it is the variable `WAYPOST_CONFIG` of a wrangler config. */
  isWorkerVariable?: boolean;
  /** The config's absolute path. */
  file?: string;
  /** The pins beside the file, which `config` has been given. */
  lock?: Lock;
  /** Set if there is no file. */
  url?: string;
  /** Begins the message of a mistake with its file and line. `under` is the path that the message starts from. */
  locate<Problem extends Pick<ErrorData, "message" | "data">>(problem: Problem, under?: string): Problem;
  /** A command that works on this same source. */
  command(name: string, ...words: string[]): string;
}

export const isUrl = (word: string | undefined): word is string => /^https?:\/\//i.test(word ?? "");

const badConfig = (message: string, hint: string) => new WaypostError({ code: "invalid_config", message, hint });

/** `given` is a URL or a file. */
export async function openSource(given: string | undefined, { config, header = [] }: CommonOptions): Promise<Source> {
  if (given && config) throw mistake("both --config and another source of servers are given", "Keep one of them.");
  const named = given ?? config;
  if (isUrl(named)) return fromUrl(named, header);
  if (header.length > 0) throw mistake("--header goes with a URL only", "In a config, give the server `headers`.");
  return fromFile(named ?? findFile(), named ? ["--config", named] : []);
}

function findFile(): string {
  const found = OWN_FILES.filter((name) => existsSync(name));
  if (found.length > 1) throw badConfig(`this folder has ${found.join(" and ")}`, "Choose one with --config.");
  const file = found[0] ?? WRANGLER_FILES.find((name) => existsSync(name));
  if (file) return file;
  const hint = `Give a server's URL or --config <file>, or write waypost.json:\n{ "mcpServers": { "docs": { "url": "https://docs.example.com/mcp" } } }`;
  throw badConfig("this folder has no waypost.json or waypost.yaml", hint);
}

function fromUrl(url: string, lines: string[]): Source {
  const name = URL.parse(url)?.host;
  if (!name) throw mistake("the server's address is not a URL", "Write it as https://example.com/mcp.");
  const headers = lines.map((line) => {
    const [, key, value] = line.match(/^([^:]+):(.*)$/s) ?? [];
    if (!key) throw mistake("a --header has no name", 'Write it as "Name: value".');
    return [key.trim(), value?.trim()];
  });
  return {
    config: { mcpServers: { [name]: { url, prefix: "", headers: Object.fromEntries(headers) } } },
    url,
    locate: (problem) => ({ ...problem, message: problem.message.replace(`mcpServers.${name}.`, "the server's ") }),
    command: (command, ...words) => commandLine(...SELF, command, url, ...words),
  };
}

async function fromFile(file: string, option: string[]): Promise<Source> {
  const document = new Document(file, await readText(file, "invalid_config"), "invalid_config");
  const { value } = document;
  const inWorker = isRecord(value) && isRecord(value.vars) ? value.vars.WAYPOST_CONFIG : undefined;
  if (!inWorker && WRANGLER_FILES.includes(file)) {
    throw badConfig(`${file} has no ${WRANGLER_PATH}`, "Give a server's URL, or --config <file>.");
  }
  const config = typeof inWorker === "string" ? parseJson(`${file} (${WRANGLER_PATH})`, inWorker) : (inWorker ?? value);
  if (!isRecord(config)) {
    const hint = 'Write { "mcpServers": { "name": { "url": "https://…" } } }.';
    throw badConfig(`${file}:1:1: the config ${config === undefined ? "is empty" : "must be an object"}`, hint);
  }
  const folder = dirname(resolve(file));
  const lock = await readLock(file, config);
  return {
    config: withLock(config, lock),
    lock,
    file: resolve(file),
    isWorkerVariable: Boolean(inWorker),
    workspaceFolder:
      PROJECT_SETTINGS.includes(basename(folder)) && dirname(folder) !== homedir() ? dirname(folder) : undefined,
    locate(problem, under) {
      const root = inWorker ? WRANGLER_PATH : "";
      const roots = under ? [root ? `${root}.${under}` : under, root] : [root];
      const data = roots.map((each) => document.locate(problem.message, each)).find(Boolean);
      const place = data ? `${file}:${data.line}:${data.column}` : file;
      return { ...problem, message: `${place}: ${problem.message}`, data: data ?? { file } };
    },
    command: (command, ...words) => commandLine(...SELF, command, ...option, ...words),
  };
}

/** The config's own entries, in any of the shapes that the core reads, so that a command can adjust them. */
export function serversOf(config: Config): Map<string, ServerConfig> {
  const memberOf = (value: unknown, key: string) => (isRecord(value) ? value[key] : undefined);
  const lists = SERVER_LISTS.map((path) => path.reduce(memberOf, config)).filter(Boolean);
  const entries = lists.flatMap((list): [string, unknown][] =>
    Array.isArray(list) ? list.map((server) => [server?.name, server]) : Object.entries(list as object),
  );
  const isServer = (entry: unknown) => isRecord(entry) && ADDRESS_KEYS.some((key) => key in entry);
  const mixed = Object.entries(memberOf(config, MIXED_LIST) ?? {});
  const servers = [...mixed, ...(lists.length > 0 ? entries : Object.entries(config))].filter(([, each]) =>
    isServer(each),
  );
  return new Map(servers as [string, ServerConfig][]);
}
