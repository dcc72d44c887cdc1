import * as kinds from "../check/kinds.ts";
import { describe, reading, wrongType } from "../check/mistake.ts";
import { checkOwnMembers, checkPlain, isRecord } from "../check/plain.ts";
import { currentCore } from "../core.ts";
import { type Hub, hubKind } from "../hub.ts";
import { stringify } from "../json.ts";
import type { Store } from "../stores/store.ts";
import { callbacks, type NodeFunction, type Router } from "./callbacks.ts";
import type { AnyContext, NodeContext } from "./context.ts";
import { type Command, type Destination, END, START } from "./control.ts";
import { Graph, type Subgraph, viewFor } from "./graph.ts";
import { checkOutline, invalidGraph, type Outline } from "./outline.ts";
import type { StateDeclaration, StateOf, UpdateOf } from "./state.ts";
import type { AllNodesExist, Checked, GoesTo, Literal, Suggested } from "./typing.ts";

/** What is done when a node fails, and where it may lead. */
export interface NodeOptions<Node extends string = string> {
  /** Default: 3 attempts in all, the second after about 500 ms, then doubling. */
  retry?: { attempts?: number; delayMs?: number };
  /** For each attempt. */
  timeoutMs?: number;
  /** The node to go to when all attempts have failed. It finds the failure in `ctx.error`. */
  onError?: Node;
  /** A failure is recorded, and the run goes on as if the node had written nothing. */
  optional?: boolean;
  /** The nodes that a `Command` of this one may go to. */
  ends?: Node[];
}

/** What a graph runs with, and its limits. */
export interface CompileOptions {
  /** What `ctx.call` uses. A subgraph without one has its parent's. */
  hub?: Hub;
  /** Default: the hub's store, or else memory. */
  store?: Store;
  /** Marks its threads, so that no other graph opens them, however this one changes. */
  name?: string;
  /** Steps in one run, after which it stops and can be resumed. Default: 100. */
  maxSteps?: number;
  /** How long a dead run keeps others from its thread. Default: 30 s. */
  leaseMs?: number;
  /** Nodes at once. Default: no limit. */
  concurrency?: number;
}

interface Node {
  name: string;
  body: NodeFunction | Subgraph;
  options: NodeOptions;
}

interface Edge {
  from: string | string[];
  to?: string;
  router?: Router;
  targets?: string[];
}

// biome-ignore lint/suspicious/noConfusingVoidType: a node need not return anything.
type Output<Update> = Update | Command<Update> | undefined | void;

const REDUCERS = ["replace", "append", "sum", "merge", "messages"];

const isNames = (value: unknown): value is string[] =>
  Array.isArray(value) && Array.from(value).every((name) => typeof name === "string");

/** For a message. A template would throw for a symbol. */
const shown = (name: unknown) => (typeof name === "string" ? `"${name}"` : describe(name));

function readState<Declaration extends StateDeclaration>(state: Declaration): Declaration {
  if (state != null && !isRecord(state)) {
    throw invalidGraph(`the state is ${describe(state)}`, "Pass an object that gives each key its reducer.");
  }
  const copy = { ...state };
  for (const [key, reducer] of Object.entries(copy)) {
    if (typeof reducer !== "function" && !REDUCERS.includes(reducer)) {
      throw invalidGraph(`the key "${key}" has no valid reducer`, `Use a function or one of: ${REDUCERS.join(", ")}.`);
    }
  }
  return copy;
}

/** The core checks the rest, when the graph is first used. The outline needs `ends` and `onError` before that. */
function checkNodeOptions(options: NodeOptions, node: string): void {
  const path = `the options of node "${node}"`;
  kinds.record(options, path);
  // A node has no time limit unless it is given one, so `Infinity` comes to what it says.
  checkPlain(options.timeoutMs === Infinity ? { ...options, timeoutMs: undefined } : options, path);
  const { ends, onError } = options;
  if (ends != null && !isNames(ends)) throw wrongType(`${path}.ends`, "a list of nodes' names", ends);
  if (onError != null) kinds.text(onError, `${path}.onError`);
}

function readCompileOptions(options: CompileOptions) {
  kinds.record(options, "the options");
  const { hub, store, ...settings } = options;
  checkOwnMembers(options, "", ["hub", "store"]);
  if (hub != null) hubKind(hub, "hub");
  if (store != null) kinds.store(store, "store");
  checkPlain(settings, "");
  kinds.id(settings.name, "name");
  return { hub, store, settings };
}

/**
 * Builds a graph over a state whose keys each have a reducer.
 *
 * @example
 * const graph = new StateGraph({ total: "sum" })
 *   .addNode("count", () => ({ total: 1 }))
 *   .addEdge(START, "count")
 *   .compile();
 */
export class StateGraph<
  const Declaration extends StateDeclaration,
  Context = AnyContext,
  Nodes extends string = never,
  Named extends string = never,
> {
  readonly #state: Declaration;
  readonly #nodes = new Map<string, Node>();
  readonly #edges: Edge[] = [];

  constructor(state: Declaration) {
    this.#state = reading("the state", () => readState(state));
  }

  /** A node is a function of the state, or of what a `Send` gave it, that returns an update. Or it is a graph. */
  addNode<
    Input = StateOf<Declaration>,
    Name extends string = string,
    Given extends Output<UpdateOf<Declaration>> = Output<UpdateOf<Declaration>>,
    Own = Context,
    Other extends string = string,
  >(
    name: Name,
    body:
      | (((input: Input, ctx: NodeContext<Own>) => Given | Promise<Given>) &
          NoInfer<(input: never, ctx: never) => Checked<Given> | Promise<Checked<Given>>>)
      | Subgraph,
    options: NodeOptions<Other> = {},
  ): StateGraph<Declaration, Own, Nodes | Name, Named | GoesTo<Given> | Literal<Other>> {
    reading("the node", () => {
      if (typeof name !== "string" || ["", START, END].includes(name) || this.#nodes.has(name)) {
        throw invalidGraph(
          `the node name ${shown(name)} is taken, or is not a name`,
          "Give each node a name of its own.",
        );
      }
      if (typeof body !== "function" && !(body instanceof Graph)) {
        throw invalidGraph(
          `the node "${name}" is neither a function nor a compiled graph`,
          "Call compile() on a subgraph.",
        );
      }
      checkNodeOptions(options, name);
    });
    this.#nodes.set(name, { name, body: body as Node["body"], options });
    return this as never;
  }

  /** With a list in `from`, this is a join: `to` runs once all of them have. */
  addEdge<Name extends Suggested<Nodes>>(
    from: Name | Name[],
    to: Name,
  ): StateGraph<Declaration, Context, Nodes, Named | Literal<Name>> {
    reading("the edge", () => {
      if (typeof from !== "string" && !isNames(from)) {
        throw invalidGraph(`an edge leads from ${describe(from)}`, "Pass a node's name, START, or a list of names.");
      }
      this.#edges.push({ from, to: String(to) });
    });
    return this as never;
  }

  /** `router` sees the state after `from`'s step. With `targets`, its choices are checked and drawn. */
  addConditionalEdges<From extends Suggested<Nodes>, To extends string, Target extends Suggested<Nodes>>(
    from: From,
    router: (state: StateOf<Declaration>) => Destination<To> | Promise<Destination<To>>,
    targets?: Target[],
  ): StateGraph<Declaration, Context, Nodes, Named | Literal<From> | Literal<To> | Literal<Target>> {
    reading("the edge", () => {
      if (typeof from === "string" && typeof router === "function" && (targets === undefined || isNames(targets)))
        return;
      const hint = "Pass a node's name, a function that returns node names, and perhaps a list of those names.";
      throw invalidGraph(`the conditional edge from ${shown(from)} is malformed`, hint);
    });
    this.#edges.push({ from, router: router as Router, targets });
    return this as never;
  }

  /** Throws `invalid_graph` for a node that is unknown or cannot be reached. */
  compile(
    this: StateGraph<Declaration, Context, Nodes, Named> & AllNodesExist<Nodes, Named>,
    options: CompileOptions = {},
  ): Graph<StateOf<Declaration>, UpdateOf<Declaration>, UpdateOf<Declaration>, unknown, Context> {
    const { hub, store, settings } = reading("the options", () => readCompileOptions(options));
    const [nodes, edges] = [[...this.#nodes.values()], [...this.#edges]];
    const outline = outlineOf(nodes, edges);
    checkOutline(outline);
    const reducerName = (reducer: unknown) => (typeof reducer === "function" ? "custom" : reducer);
    const shape = stringify({
      state: Object.fromEntries(Object.entries(this.#state).map(([key, reducer]) => [key, reducerName(reducer)])),
      nodes: nodes.map(({ name, body, options }) => ({ name, options, subgraph: body instanceof Graph })),
      edges,
      options: settings,
    });
    const [bodies, routers] = [nodes.map(({ body }) => body), edges.map(({ router }) => router)];
    const build = (inherited?: Hub, user?: string) => {
      const own = hub ? viewFor(hub, user) : inherited;
      const core = own?.core;
      const builder = new (currentCore().classes.CoreBuilder)();
      if (core) builder.useHub(core, own?.view);
      for (const { body } of nodes) if (body instanceof Graph) builder.addSubgraph(body.build(own, user));
      return builder.build(shape, callbacks(bodies, routers, this.#state, own));
    };
    return new Graph(build, outline, store, hub);
  }
}

function outlineOf(nodes: Node[], edges: Edge[]): Outline {
  const arrows: Outline["arrows"] = [];
  for (const { from, to, router, targets } of edges) {
    const kind = router ? "choice" : Array.isArray(from) ? "join" : "edge";
    for (const source of [from].flat())
      for (const target of targets ?? [to]) arrows.push({ from: source, to: target, kind });
  }
  for (const { name: from, options } of nodes) {
    for (const to of options.ends ?? []) arrows.push({ from, to, kind: "choice" });
    if (options.onError != null) arrows.push({ from, to: options.onError, kind: "error" });
  }
  return { nodes: nodes.map(({ name }) => name), arrows };
}
