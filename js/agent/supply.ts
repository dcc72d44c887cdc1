// Turns an agent's options into JSON, in which each live thing is its place in a list: see `Supplied` in the core.

import { WaypostError } from "../error.ts";
import { handler } from "../handler.ts";
import { stringify } from "../json.ts";
import type { ToolResult } from "../mcp.ts";
import { aiFetch } from "../platform/bindings.ts";
import type { Runtime } from "../platform/runtime.ts";
import { functionFetch } from "./function-model.ts";
import type { LocalTool, MemberOptions, Model, Schema, Trim } from "./options.ts";

type Standard = { jsonSchema?: { input(options: { target: string }): unknown } };

const isObject = (value: unknown): value is object => typeof value === "object" && value !== null;

/** Whatever is not an object is left for the core to complain of, by its path. */
function mapValues<Value extends object>(
  members: Record<string, Value> | undefined,
  change: (value: Value) => unknown,
) {
  if (!isObject(members) || Array.isArray(members)) return members;
  return Object.fromEntries(Object.entries(members).map(([key, each]) => [key, isObject(each) ? change(each) : each]));
}

function jsonSchema(schema: Schema | undefined) {
  const standard = schema?.["~standard"] as Standard | undefined;
  if (!standard) return schema;
  if (standard.jsonSchema) return standard.jsonSchema.input({ target: "draft-2020-12" });
  const hint = "Convert it with its library, and pass the JSON Schema.";
  throw new WaypostError({ code: "invalid_config", message: "a schema cannot give a JSON Schema of itself", hint });
}

function toolResult(value: unknown): ToolResult {
  const content = (value as ToolResult | undefined)?.content;
  if (Array.isArray(content) && content.every((block) => typeof block?.type === "string")) return value as ToolResult;
  return { content: [{ type: "text", text: typeof value === "string" ? value : stringify(value ?? "Done.") }] };
}

export function supply(options: MemberOptions, runtime: Runtime) {
  const [functions, runtimes]: [unknown[], Runtime[]] = [[], []];
  const through = (send: typeof fetch) => runtimes.push({ ...runtime, fetch: send }) - 1;
  const place = <Given>(given: Given, use: (request: never, about: never) => unknown) =>
    typeof given === "function" ? functions.push(handler(use as Parameters<typeof handler>[0])) - 1 : given;

  function model(given: Model | undefined): unknown {
    if (typeof given === "function") return model({ provider: given });
    if (typeof given?.provider === "function") return { ...given, provider: through(functionFetch(given.provider)) };
    const binding = (given as { binding?: unknown } | undefined)?.binding;
    return isObject(binding) ? { ...given, binding: through(aiFetch(binding as never)) } : given;
  }

  const tool = (given: LocalTool) => ({
    ...given,
    inputSchema: jsonSchema(given?.inputSchema),
    run: place(given?.run, async (args, about) => toolResult(await given.run(args, about))),
  });
  const rule = (given: { trim?: Trim }) => ({ ...given, trim: place(given.trim, given.trim as Trim) });

  function agent({ tools, largeResults: large, ...settings }: MemberOptions): object {
    const listed =
      isObject(tools) && !Array.isArray(tools)
        ? Object.entries(tools).map(([name, each]) => ({ ...each, name }))
        : tools;
    return {
      ...settings,
      model: Array.isArray(settings.model) ? settings.model.map(model) : model(settings.model),
      tools: Array.isArray(listed) ? listed.map(tool) : listed,
      agents: mapValues(settings.agents, agent),
      largeResults: isObject(large) ? { ...rule(large), tools: mapValues(large.tools, rule) } : large,
      outputSchema: jsonSchema(settings.outputSchema),
    };
  }

  return { json: stringify(agent(options)), functions, runtimes };
}
