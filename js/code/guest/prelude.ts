// Runs inside the sandbox before the script, and gives it `tools` and `console`.

import { parse, stringify } from "../../json.ts";

/** All that the sandbox can reach. */
export interface Host {
  call(tool: string, args: string, stack: string): void;
  log(line: string): void;
  finish(text?: string): void;
  fail(message: string, stack: string): void;
}

export type Guest = ReturnType<typeof install>;

interface OpenCall extends PromiseWithResolvers<unknown> {
  tool: string;
  /** Made as the call was, so that its stack has the call's line. */
  error: Error;
}

/** A `Map` or a `Set` would be written as `{}`, and a model would take it for empty. */
function readable(value: unknown): unknown {
  if (value instanceof Map) return Object.fromEntries(value);
  if (value instanceof Set) return [...value];
  return value instanceof Error ? `${value.name}: ${value.message}` : value;
}

function shown(value: unknown): string {
  if (typeof value === "string") return value;
  if (value === undefined || value instanceof Error) return String(value);
  const withSource = JSON as typeof JSON & { rawJSON(text: string): unknown };
  const write = (_: string, each: unknown) =>
    typeof each === "bigint" ? withSource.rawJSON(`${each}`) : readable(each);
  return JSON.stringify(value, write) ?? String(value);
}

export function install(host: Host) {
  const open = new Map<number, OpenCall>();
  let made = 0;

  function call(tool: string, args: unknown = {}): Promise<unknown> {
    const [text, error] = [stringify(args), new Error()];
    const pending = { tool, error, ...Promise.withResolvers() };
    host.call(tool, text, String(error.stack));
    open.set(made++, pending);
    return pending.promise;
  }

  function take(number: number): OpenCall {
    const pending = open.get(number) as OpenCall;
    open.delete(number);
    return pending;
  }

  function fail(thrown: unknown): void {
    host.fail(shown(thrown), thrown instanceof Error ? String(thrown.stack) : "");
  }

  // Any name is taken, so that a replay does not depend on which tools there are now. `await` and `JSON` look for these two.
  const isName = (key: string | symbol): key is string => typeof key === "string" && key !== "then" && key !== "toJSON";
  const tools = new Proxy({}, { get: (_, key) => (isName(key) ? (args: unknown) => call(key, args) : undefined) });
  const log = (...values: unknown[]) => host.log(values.map(shown).join(" "));
  Object.assign(globalThis, { tools, console: { log, info: log, warn: log, error: log, debug: log } });

  return {
    fail,
    async run(main: () => Promise<unknown>) {
      try {
        const value = await main();
        if (value === undefined) host.finish();
        else host.finish(shown(value));
      } catch (thrown) {
        fail(thrown);
      }
    },
    resolve: (number: number, value: string) => take(number).resolve(parse(value)),
    reject(number: number, json: string) {
      const [{ tool, error, reject }, details] = [take(number), parse<object>(json)];
      reject(Object.assign(error, details, { name: "ToolError", tool }));
    },
  };
}
