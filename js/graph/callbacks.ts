// The app's functions, as the core calls them: see `src/bindings/node.rs`.

import type { CoreContext } from "../core.ts";
import { parse, stringify } from "../json.ts";
import { job } from "../platform/job.ts";
import { Attempt, type NodeContext } from "./context.ts";
import { Command, type Destination, targets } from "./control.ts";

export type NodeFunction = (input: unknown, ctx: NodeContext) => unknown;
export type Router = (state: unknown) => Destination | Promise<Destination>;
export type ReducerFunction = (current: unknown, write: unknown) => unknown;

const isPromise = (value: unknown): value is PromiseLike<unknown> =>
  typeof (value as PromiseLike<unknown> | undefined)?.then === "function";

const output = (value: unknown) =>
  stringify(value instanceof Command ? { update: value.update, goto: targets(value.goto ?? []) } : { update: value });

/** Nodes and routers are found by their place among the graph's nodes and edges. */
export function callbacks(nodes: unknown[], routers: (Router | undefined)[], reducers: Record<string, unknown>) {
  return {
    node(index: number, input: string, core: CoreContext) {
      const attempt = new Attempt(core);
      let later = false;
      try {
        const value = (nodes[index] as NodeFunction)(parse(input), attempt);
        if (!isPromise(value)) return output(value);
        later = true;
        const finished = Promise.resolve(value)
          .then(output)
          .finally(() => attempt.end(false));
        return job(finished, () => attempt.end(true));
      } finally {
        if (!later) attempt.end(false);
      }
    },

    route(index: number, state: string) {
      const chosen = (routers[index] as Router)(parse(state));
      const write = (destination: Destination) => stringify(targets(destination));
      return isPromise(chosen) ? Promise.resolve(chosen).then(write) : write(chosen);
    },

    reduce(key: string, current: string | undefined, write: string) {
      const value = (reducers[key] as ReducerFunction)(current && parse(current), parse(write));
      if (isPromise(value)) throw new TypeError("a reducer must not be async");
      return stringify(value);
    },
  };
}
