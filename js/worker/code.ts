// What the app gave `createWorker`, as the core calls it: see `src/edge/code.rs`.

import type { CoreService } from "#glue";
import { record } from "../check/kinds.ts";
import { mistake, wrongType } from "../check/mistake.ts";
import { optionsReader } from "../check/options.ts";
import { checkPlain, memberPath } from "../check/plain.ts";
import type { CoreHub } from "../core.ts";
import { report, WaypostError } from "../error.ts";
import { agentRun } from "../gateway/agent-run.ts";
import { Graph } from "../graph/graph.ts";
import { Hub, type Shared } from "../hub.ts";
import type { Instance } from "../instance.ts";
import { parse, stringify } from "../json.ts";
import { verifyJwt } from "../jwt.ts";
import { CONNECT_OPTIONS, type ConnectOptions, liveOptions } from "../live.ts";
import type { Runtime } from "../platform/runtime.ts";
import { Spans } from "../platform/spans.ts";
import { workerRuntime } from "../platform/workerd.ts";
import { endUserMessage, runsFor, serveChat } from "./chat.ts";
import { type AccessRequest, SETTLED_BY_WORKER, type User, type WorkerOptions } from "./options.ts";

type Hook = "graphs" | "authenticate" | "authorize" | "context" | "servers";

/** What the core tells a hook. Each uses a few of these. */
interface About {
  user: User;
  owner: User;
  view: string;
  header: string;
  given?: Record<string, unknown>;
  deeds: Omit<AccessRequest, "user" | "owner" | "env">[];
}

const readHubOptions = optionsReader<ConnectOptions>(CONNECT_OPTIONS);

/** What the app threw goes to the log. A caller is told only where, unless it is a mistake in Waypost's options. */
function failureOf(name: string, thrown: unknown): WaypostError {
  report(thrown);
  if (thrown instanceof WaypostError && ["invalid_config", "invalid_graph"].includes(thrown.code)) return thrown;
  return new WaypostError({
    code: "hook_failed",
    message: `the app's \`${name}\` threw`,
    hint: "See the Worker's log.",
  });
}

/** A copy, which has the caller's credential where the app expects it, and whose body the app may read. */
function forAuthenticate(request: Request, header: string): Request {
  if (header === "authorization") return request.body ? request.clone() : request;
  const headers = new Headers(request.headers);
  headers.set("authorization", headers.get(header) ?? "");
  return new Request(request.url, { method: request.method, headers });
}

function asJson(value: unknown, name: string): string {
  record(value, name);
  checkPlain(value, name);
  return stringify(value);
}

export class AppCode<Env extends object> {
  readonly basePath: string | undefined;
  readonly runtime: Runtime;
  readonly verifyJwt = verifyJwt;
  readonly #options: WorkerOptions<Env>;
  readonly #env: Env;
  readonly #instance: Instance;
  /** The Rust that this serves. */
  readonly core: CoreService;
  #shared: Shared | undefined;

  constructor(options: WorkerOptions<Env>, env: Env, instance: Instance) {
    this.basePath = options.basePath?.replace(/\/$/, "");
    this.runtime = workerRuntime(env);
    this.#options = options;
    this.#env = env;
    this.#instance = instance;
    this.core = new instance.classes.CoreService(this, env);
  }

  config(): string | undefined {
    const config = this.#resolve("config", this.#options.config);
    if (this.#options.config === undefined) return;
    return typeof config === "string" ? config : asJson(config, "config");
  }

  hubParts() {
    const options = readHubOptions(this.#resolve("hubOptions", this.#options.hubOptions));
    const settled = SETTLED_BY_WORKER.find((key) => options[key] !== undefined);
    if (settled) throw mistake(`hubOptions.${settled}`, "is the Worker's own to set", "Leave it out.");
    const spans = options.tracer ? new Spans(options.tracer) : undefined;
    return {
      runtime: { ...this.runtime, fetch: options.fetch, spans },
      live: liveOptions(options, this.#env),
      useCore: (core: CoreHub) => {
        this.#shared = { entry: ENTRY_NAME, core, instance: this.#instance, runtime: this.runtime, spans };
      },
    };
  }

  chat(about: string, body: string, request: Request): Promise<Response> {
    return serveChat(this, parse(about), body, request);
  }

  /** A run's failure is in the Worker's log already. */
  runAgent(about: string, caller: string, request: Request) {
    return agentRun(
      about,
      (graph) => runsFor(this.core, request, caller, graph),
      () => {},
    );
  }

  endUserMessage(error: string): string {
    return endUserMessage(parse(error));
  }

  /** `undefined` if the app has no such function. */
  hook(name: Hook) {
    if (!this.#options[name]) return;
    return (about: string, request: Request) =>
      this.#hooks[name](parse(about), request).catch((thrown) => Promise.reject(failureOf(name, thrown)));
  }

  #resolve<Value>(name: string, given: Value | ((env: Env) => Value)): Value {
    try {
      return typeof given === "function" ? (given as (env: Env) => Value)(this.#env) : given;
    } catch (thrown) {
      throw failureOf(name, thrown);
    }
  }

  readonly #hooks: Record<Hook, (about: About, request: Request) => Promise<unknown>> = {
    graphs: async ({ user, view }) => {
      const hub = new Hub({ ...(this.#shared as Shared), lentView: view }, user.id);
      const given = await this.#options.graphs?.({ hub, env: this.#env, user });
      record(given, "graphs()");
      const graphs = new Map(Object.entries(given ?? {}));
      for (const [name, graph] of graphs) {
        if (graph instanceof Graph) continue;
        throw wrongType(
          memberPath("graphs()", name),
          "an agent or a compiled graph",
          graph,
          "Call compile() on a graph.",
        );
      }
      return { names: [...graphs.keys()], build: (name: string) => (graphs.get(name) as Graph<unknown>).build(hub) };
    },

    authenticate: async ({ header }, request) => {
      const user = await this.#options.authenticate?.(forAuthenticate(request, header), this.#env);
      if (!user) return;
      if (typeof user.id !== "string" || !user.id.isWellFormed()) throw wrongType("authenticate().id", "text", user.id);
      return asJson({ id: user.id, claims: user.claims }, "authenticate()");
    },

    authorize: async ({ user, owner, deeds }) => {
      const failures: unknown[] = [];
      const ask = async (deed: About["deeds"][number]) =>
        (await this.#options.authorize?.({ ...deed, user, owner, env: this.#env })) === true;
      const answers = await Promise.all(deeds.map((deed) => ask(deed).catch((thrown) => void failures.push(thrown))));
      // A list of tools may bring the same failure thousands of times.
      if (failures.length > 0) report(failures[0]);
      return stringify(answers.map(Boolean));
    },

    context: async ({ user, given }, request) =>
      asJson((await this.#options.context?.({ user, request, env: this.#env, given })) ?? {}, "context()"),

    servers: async ({ user }) => asJson((await this.#options.servers?.({ user, env: this.#env })) ?? {}, "servers()"),
  };
}
