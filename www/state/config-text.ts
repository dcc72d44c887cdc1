// The page's config is kept as the text that its user wrote, and is changed in place, so that comments stay.
// Only its outline is read here. `connect` judges the rest.

import { applyEdits, findNodeAtLocation, getNodePath, type JSONPath, modify, type Node } from "jsonc-parser";
import { ADDRESS_KEYS, MIXED_LIST, SERVER_LISTS } from "../../js/common/config.ts";
import { dataOf, isJsonObject, type JsonObject, membersOf, TextMistake, toJson, treeOf } from "../lib/json.ts";

export const EMPTY_CONFIG = '{\n  "mcpServers": {}\n}\n';

const NOT_SETTINGS = ["mcpServers", "servers", "context_servers", "mcp_servers", "inputs", "$schema"];
/** The settings of an editor's own file that concern its servers. */
const VS_CODE_SETTING = /^chat\.(mcp|tools)\./;
/** These restrict in the files of Zed, opencode and Codex, but are read so only in their own layouts. */
const FOREIGN_RULES = ["agent", "agents", "tools", "permission", "permissions", "policies", "experimental"];
const MERGED_BY_NAME = ["graphs", "routing"];

const isServer = (node: Node) => membersOf(node).some(([key]) => ADDRESS_KEYS.includes(key));
const listsIn = (root: Node) => SERVER_LISTS.flatMap((path) => findNodeAtLocation(root, path) ?? []);

function mixedServers(root: Node) {
  const mixed = findNodeAtLocation(root, [MIXED_LIST]);
  return mixed ? membersOf(mixed).filter(([key, node]) => key !== "servers" && isServer(node)) : [];
}

export function serverNodes(root: Node): [name: string, server: Node][] {
  const [lists, mixed] = [listsIn(root), mixedServers(root)];
  if (lists.length + mixed.length === 0) return membersOf(root).filter(([, node]) => isServer(node));
  const named = (node: Node): [string, Node] => [findNodeAtLocation(node, ["name"])?.value, node];
  const listed = lists.flatMap((list) => (list.type === "array" ? (list.children ?? []).map(named) : membersOf(list)));
  return [...mixed, ...listed];
}

export const serversIn = (text: string) =>
  new Map(serverNodes(treeOf(text)).map(([name, node]) => [name, dataOf(node, text) as JsonObject]));

/** With `undefined`, removes what is at `path`. */
export function withValue(text: string, path: JSONPath, value: unknown): string {
  // `modify` cannot write a `bigint`, so it writes a mark in the value's place.
  const mark = value === undefined ? undefined : crypto.randomUUID();
  const marked = applyEdits(text, modify(text, path, mark, { formattingOptions: { insertSpaces: true, tabSize: 2 } }));
  return mark
    ? marked.replace(`"${mark}"`, () => toJson(value).replaceAll("\n", `\n${"  ".repeat(path.length)}`))
    : marked;
}

export function withoutServer(text: string, name: string): string {
  const node = new Map(serverNodes(treeOf(text))).get(name);
  const rest = node ? withValue(text, getNodePath(node), undefined) : text;
  const root = treeOf(rest);
  return listsIn(root).length + serverNodes(root).length > 0 ? rest : withValue(rest, ["mcpServers"], {});
}

function withServer(text: string, name: string, server: unknown): string {
  const root = treeOf(text);
  const [known, [list]] = [new Map(serverNodes(root)).get(name), listsIn(root)];
  const home = list ? getNodePath(list) : [];
  const path = known ? getNodePath(known) : [...home, list?.type === "array" ? (list.children?.length ?? 0) : name];
  return withValue(text, path, typeof path.at(-1) === "number" ? { name, ...(server as JsonObject) } : server);
}

export interface Addition {
  servers: Map<string, unknown>;
  settings: JsonObject;
}

export function withAddition(text: string, { servers, settings }: Addition): string {
  let changed = text;
  for (const [name, server] of servers) changed = withServer(changed, name, server);
  for (const [key, value] of Object.entries(settings)) {
    if (!MERGED_BY_NAME.includes(key) || !isJsonObject(value)) changed = withValue(changed, [key], value);
    else for (const [name, each] of Object.entries(value)) changed = withValue(changed, [key, name], each);
  }
  return changed;
}

/**
 * Removes what pasting brings along: a byte order mark, Markdown fences and no-break spaces. Each becomes plain spaces,
 * so that lines and columns stay right. Members with no braces around them get some.
 */
function unwrapped(pasted: string): string {
  const text = pasted.replace(/^\ufeff|^[ \t]*```\w*|^[ \u00a0]+/gm, (found) => " ".repeat(found.length));
  const isBare = /^\s*(\/\/.*\s+)*"/.test(text);
  return isBare ? `{${text.replace(/^ /, "")}\n}` : text;
}

/** A whole file of any client, or some members cut out of one. */
export function readPasted(pasted: string): Addition {
  const text = unwrapped(pasted);
  const root = treeOf(text);
  if (isServer(root)) throw new TextMistake(text, root, 'this server has no name; write "name": before it');
  const servers = new Map<string, unknown>();
  for (const [name, node] of serverNodes(root)) {
    if (typeof name !== "string") throw new TextMistake(text, node, 'this server has no "name"');
    if (servers.has(name)) throw new TextMistake(text, node, `this is a second server named "${name}"`);
    servers.set(name, dataOf(node, text));
  }
  if (servers.size === 0) throw new Error('This names no server. They stand under "mcpServers" or "servers".');
  const settings = settingsIn(root, text).filter(([key]) => listsIn(root).length > 0 || !servers.has(key));
  return { servers, settings: Object.fromEntries(settings.map(([key, node]) => [key, dataOf(node, text)])) };
}

/** What stands beside the servers, less what is about another program. */
function settingsIn(root: Node, text: string): [key: string, value: Node][] {
  const members = membersOf(root);
  const has = (...path: string[]) => findNodeAtLocation(root, path) !== undefined;
  if (has("context_servers") || has("mcp_servers") || mixedServers(root).length > 0) {
    const [key, node] = members.find(([key]) => FOREIGN_RULES.includes(key)) ?? [];
    if (!node) return [];
    throw new TextMistake(text, node, `"${key}" may restrict these servers; paste the whole file under Edit config`);
  }
  if (has("mcp", "servers")) return members.filter(([key]) => VS_CODE_SETTING.test(key) || FOREIGN_RULES.includes(key));
  return members.filter(([key]) => !NOT_SETTINGS.includes(key));
}
