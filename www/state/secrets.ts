// The values of the `${NAME}`s in the page's config. Each belongs to one server or model at one address, so that none
// reaches another that uses the same name, or goes along when an address is changed.

import { applyEdits, type Edit, findNodeAtLocation, getNodePath, type Node } from "jsonc-parser";
import { ADDRESS_KEYS } from "../../js/common/config.ts";
import { attempt } from "../lib/attempt.ts";
import { membersOf, treeOf } from "../lib/json.ts";
import { serverNodes, withValue } from "./config-text.ts";

const REFERENCE = /(?<=\$\{)((?:env:|input:)?([^}:"]+))(:-[^}"]*)?\}/g;
/** What an earlier console wrote for a bearer token, which is no value to send. */
const NO_DEFAULT = ":-unset";

/** By the `id` of each secret. */
export type SecretValues = Record<string, string>;

interface Owner {
  kind: "server" | "model" | "config";
  name: string;
  address: string;
}

export interface Secret {
  id: string;
  name: string;
  owner: Owner;
  /** Without it, its owner cannot be used. */
  isRequired: boolean;
}

const THE_CONFIG: Owner = { kind: "config", name: "the config", address: "" };

const textAt = (node: Node, key: string) => String(findNodeAtLocation(node, [key])?.value ?? "");

export const modelOwner = (provider: string, baseUrl = ""): Owner => ({
  kind: "model",
  name: provider,
  address: baseUrl,
});

export const serverOwner = (name: string, address: string): Owner => ({ kind: "server", name, address });

export const secretId = ({ kind, name, address }: Owner, variable: string) =>
  JSON.stringify([kind, name, address, variable]);

/** Each `${…}` outside comments, with where its name stands in the text. */
function referencesIn(text: string) {
  const root = treeOf(text);
  const servers = new Map(serverNodes(root).map(([name, node]) => [node, name]));
  const found: { secret: Secret; server?: Node; offset: number; length: number }[] = [];

  function ownerOf(node: Node): Owner | undefined {
    const name = servers.get(node);
    if (name !== undefined) return serverOwner(name, ADDRESS_KEYS.map((key) => textAt(node, key)).join(""));
    if (textAt(node, "provider")) return modelOwner(textAt(node, "provider"), textAt(node, "baseUrl"));
  }

  function visit(node: Node, owner: Owner, server?: Node): void {
    if (node.type === "array") for (const item of node.children ?? []) visit(item, owner, server);
    for (const [, member] of membersOf(node)) {
      visit(member, server ? owner : (ownerOf(node) ?? owner), servers.has(node) ? node : server);
    }
    if (node.type !== "string") return;
    // A page cannot start a command, and asks nothing for a server that is off.
    const isUsed = !server || (!textAt(server, "command") && textAt(server, "disabled") !== "true");
    for (const match of text.slice(node.offset, node.offset + node.length).matchAll(REFERENCE)) {
      const [, written = "", name = "", fallback = NO_DEFAULT] = match;
      const secret = { id: secretId(owner, name), name, owner, isRequired: isUsed && fallback === NO_DEFAULT };
      found.push({ secret, server, offset: node.offset + match.index, length: written.length });
    }
  }

  visit(root, THE_CONFIG);
  return found;
}

/** None if `text` is not JSON. */
export function secretsIn(text: string): Secret[] {
  const secrets = (attempt(() => referencesIn(text)).value ?? []).map(({ secret }) => secret);
  return [...Map.groupBy(secrets, ({ id }) => id).values()].map(
    (uses) => uses.find(({ isRequired }) => isRequired) ?? (uses[0] as Secret),
  );
}

export const missingIn = (text: string, values: SecretValues) =>
  secretsIn(text).filter(({ id, isRequired }) => isRequired && !values[id]);

/** What `connect` is given. A server that lacks a value is turned off, and so costs only itself. */
export function withSecrets(text: string, values: SecretValues): { config: string; env: Record<string, string> } {
  const [env, edits, lacking] = [Object.create(null), [] as Edit[], new Set<Node>()];
  for (const { secret, server, offset, length } of referencesIn(text)) {
    const value = values[secret.id];
    if (secret.owner.kind === "config") {
      if (value) env[secret.name] = value;
      continue;
    }
    const content = `SECRET_${edits.length}`;
    edits.push({ offset, length, content });
    env[content] = value ?? "";
    if (server && secret.isRequired && !value) lacking.add(server);
  }
  let config = applyEdits(text, edits);
  for (const server of lacking) config = withValue(config, [...getNodePath(server), "disabled"], true);
  return { config, env };
}
