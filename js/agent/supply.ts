// An agent's options as JSON, with its live things beside that: see `../model/supply.ts`.

import { type Convert, converted, eachItem, eachMember, type Members, membersOf } from "../check/convert.ts";
import { callable, sandbox } from "../check/kinds.ts";
import { describe, wrongType } from "../check/mistake.ts";
import { checkPlain, isRecord, memberPath } from "../check/plain.ts";
import { namesRestriction } from "../check/unknown-keys.ts";
import type { CoreContext } from "../core.ts";
import { WaypostError } from "../error.ts";
import { Attempt } from "../graph/attempt.ts";
import type { Handler } from "../handler.ts";
import type { Hub } from "../hub.ts";
import { parse, stringify } from "../json.ts";
import { Supply } from "../model/supply.ts";
import { parsed, standardOf } from "../schema.ts";
import { toolResult } from "../tool-result.ts";
import { HOOKS, type Hook } from "./hooks.ts";
import { DEFINED } from "./tool.ts";

const TOOL_SETTINGS = ["name", "description", "inputSchema", "annotations", "approval", "repeatable"];

/** A tool may have methods for its `run` to call. One that seems to be meant as a setting is left to be refused. */
function dropOwnMethods(tool: Members): void {
  for (const [key, member] of Object.entries(tool)) {
    if (typeof member === "function" && !TOOL_SETTINGS.includes(key) && !namesRestriction(key)) delete tool[key];
  }
}

/** What a tool's own functions are given for `args`. */
async function argumentsFor(tool: Members, args: unknown): Promise<unknown> {
  const standard = DEFINED in tool ? standardOf(tool.inputSchema) : undefined;
  if (!standard?.validate) return args;
  const { value, objection } = await parsed(standard, args);
  if (objection === undefined) return value;
  throw new WaypostError({ code: "invalid_arguments", message: `the arguments do not fit: ${objection}`, hint: "" });
}

/** Apps spread a tool's second argument and log it, so these are its own members. */
function asToolContext(ctx: Attempt): Attempt {
  for (const key of ["thread", "toolCallId", "user", "signal", "context"] as const) {
    const value = ctx[key];
    if (value !== undefined) Object.defineProperty(ctx, key, { value, enumerable: true });
  }
  return ctx;
}

/** The core takes anything but `true` or `false` for a mistake, and names it. */
const verdict = (given: unknown) => (typeof given === "boolean" ? given : describe(given));

/** @internal */
export class AgentSupply extends Supply {
  readonly settings: string;
  readonly #hub: Hub;

  constructor(options: object, hub: Hub) {
    super();
    this.#hub = hub;
    this.settings = this.json(this.#agent(options, ""));
  }

  #addFunction(use: Hook): number {
    const call = (input: string, core: CoreContext) =>
      Attempt.call(core, this.#hub, (ctx) => use(parse(input), ctx), stringify);
    return this.functions.push(call) - 1;
  }

  /** For a setting that is a string or a function, which `adapt` is given. */
  #textOr(adapt: (own: (...args: unknown[]) => unknown) => Hook): Convert {
    return (given, path) => {
      if (typeof given === "function") return this.#addFunction(adapt(given as () => unknown));
      if (typeof given === "number") throw wrongType(path, "a string or a function", given);
      return given;
    };
  }

  #agent: Convert = (given, path) =>
    converted(given, path, {
      model: this.convertModels,
      system: this.#textOr((system) => (_, ctx) => system(ctx)),
      approval: this.#textOr((approval) => async (call, ctx) => verdict(await approval(call, ctx))),
      tools: this.#tools,
      code: this.#code,
      middleware: eachItem(this.#middleware),
      agents: eachMember(this.#agent),
      handoffs: eachMember(this.#agent),
      largeResults: (large, path) =>
        converted(large, path, { trim: this.#handler, tools: eachMember(this.#largeRule) }),
      outputSchema: this.convertSchema,
      onUsage: (onUsage, path) => {
        callable(onUsage, path);
        // What it gives, such as a database's reply, need not be JSON.
        return this.addHandler(async (report) => void (await (onUsage as (report: unknown) => unknown)(report)));
      },
    });

  #code: Convert = (given, path) => {
    if (typeof given === "boolean") return given;
    sandbox(given, path);
    return this.sandboxes.push(given) - 1;
  };

  #largeRule: Convert = (given, path) => converted(given, path, { trim: this.#handler });

  #handler: Convert = (given, path) => {
    callable(given, path);
    return this.addHandler(given as Handler<never, unknown>);
  };

  /** An instance of a class may keep what it likes. In a plain object, another key is taken for a slip. */
  #middleware: Convert = (given, path) => {
    if (!isRecord(given)) throw wrongType(path, "an object with hooks", given);
    const isPlain = [Object.prototype, null].includes(Object.getPrototypeOf(given));
    const layer: Members = isPlain ? { ...given, name: undefined } : {};
    for (const [key, member] of Object.entries(layer)) if (typeof member === "function") layer[key] = true;
    for (const [key, adapt] of Object.entries(HOOKS)) {
      const hook = given[key];
      if (hook == null) continue;
      callable(hook, memberPath(path, key));
      layer[key] = this.#addFunction(adapt((hook as Hook).bind(given)));
    }
    return layer;
  };

  #tools: Convert = (given, path) => {
    if (!isRecord(given)) return eachItem(this.#tool)(given, path);
    return Object.entries(membersOf(given, path)).map(([name, tool]) => {
      const own = memberPath(path, name);
      if (!isRecord(tool)) throw wrongType(own, "an object with `run`", tool);
      // Its `run` finds the name on `this`, as that of a listed tool does.
      const named = { ...membersOf(tool, own), name };
      return this.#tool(named, own);
    });
  };

  #tool: Convert = (given, path) => {
    if (!isRecord(given)) return given;
    const use = async (own: unknown, args: unknown, ctx: Attempt) =>
      (own as Hook).call(given, (await argumentsFor(given, args)) as Members, asToolContext(ctx));
    const tool = converted(given, path, {
      inputSchema: this.convertSchema,
      approval: this.#textOr((approval) => async (call, ctx) => verdict(await use(approval, call.arguments, ctx))),
      run: (run, path) => {
        callable(run, path);
        return this.#addFunction(async (args, ctx) => toolResult(await use(run, args, ctx)));
      },
    }) as Members;
    if (DEFINED in given) tool.run ??= "caller";
    dropOwnMethods(tool);
    // The core knows a tool only by its place, and this path may have its name.
    checkPlain(tool, path);
    return tool;
  };
}
