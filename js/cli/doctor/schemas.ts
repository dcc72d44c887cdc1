// Schemas that a model's provider would refuse.

import { createAgent, type Hub, memoryStore, type Tool } from "waypost";
import { isRecord } from "../input/document.ts";
import { stopping } from "../stopping.ts";
import type { Finding } from "./finding.ts";

const NOT_AT_THE_ROOT = ["oneOf", "anyOf", "allOf", "enum", "const", "not"];
const TYPES: unknown[] = ["object", "array", "string", "number", "integer", "boolean", "null"];

/**
 * Has the core prepare all tools for a model, whereupon it warns of each that it must leave out. The first model
 * answers at once, so the second is never asked: it is there to bring in its provider's rules, the strictest.
 * Its port is one that `fetch` refuses to use.
 */
export async function offerToModel(hub: Hub): Promise<void> {
  const maxTools = Number.MAX_SAFE_INTEGER;
  const agent = createAgent({
    hub,
    store: memoryStore(),
    searchAbove: maxTools,
    model: [
      { provider: () => "Done.", maxTools },
      { provider: "anthropic", model: "none", apiKey: "none", baseUrl: "http://127.0.0.1:9", maxTools },
    ],
  });
  await agent.invoke("Nothing to do.", { signal: stopping });
}

/** The first thing in `schema` that providers refuse. `at` is its JSON Pointer. */
function faultIn(schema: unknown, at: string): string | undefined {
  if (!isRecord(schema)) return;
  const types = [schema.type ?? []].flat();
  const union = at === "#" && NOT_AT_THE_ROOT.find((key) => key in schema);
  if (union) return `OpenAI and Anthropic refuse \`${union}\` at the root`;
  if (types.includes("array") && !schema.items && !schema.prefixItems)
    return `OpenAI refuses the array with no \`items\` at ${at}`;
  const oldForm = [
    !types.every((type) => TYPES.includes(type)) && "type",
    typeof schema.required === "boolean" && "required",
    typeof schema.exclusiveMinimum === "boolean" && "exclusiveMinimum",
    typeof schema.exclusiveMaximum === "boolean" && "exclusiveMaximum",
    Array.isArray(schema.items) && "items",
  ].find(Boolean);
  if (oldForm) return `Anthropic refuses the \`${oldForm}\` at ${at}, which is not JSON Schema 2020-12`;
  for (const key of ["items", "additionalProperties"]) {
    const fault = faultIn(schema[key], `${at}/${key}`);
    if (fault) return fault;
  }
  for (const key of ["properties", "$defs", "definitions", "anyOf", "oneOf", "allOf", "prefixItems"]) {
    for (const [name, part] of Object.entries(schema[key] ?? {})) {
      const fault = faultIn(part, `${at}/${key}/${name}`);
      if (fault) return fault;
    }
  }
}

/** These work in Waypost, and matter to a server's author, whose users may have other clients. */
export function checkPortability(tools: Tool[]): Finding[] {
  const hint = "Waypost sends a mended copy, but other clients may not. Mend it on the server.";
  return tools.flatMap(({ name, inputSchema }): Finding[] => {
    const fault = faultIn(inputSchema, "#");
    return fault
      ? [{ kind: "unportable_schema", severity: "warning", tools: [name], message: `${name}: ${fault}`, hint }]
      : [];
  });
}
