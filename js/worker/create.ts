import { env as bindings } from "cloudflare:workers";
import type { AgentInput, AgentSummary, Conversation } from "../agent/run.ts";
import * as kinds from "../check/kinds.ts";
import { mistake, reading, wrongType } from "../check/mistake.ts";
import { checkPlain } from "../check/plain.ts";
import { stringify } from "../json.ts";
import { type RemoteAgent, remoteAgent } from "../remote/index.ts";
import { OWN_ADDRESS } from "./chat.ts";
import { type ObjectClass, threadClass, userClass } from "./objects.ts";
import { type AnyEnv, checkWorkerOptions, type NamedUser, type WorkerOptions } from "./options.ts";
import { Service } from "./service.ts";

/** Made by {@link createWorker}. Its functions are bound, so they can be passed on. */
export interface WaypostWorker<Env = AnyEnv> {
  /** Answers the API, the gateway, the relay and the OAuth documents. */
  fetch(request: Request, env?: Env, ctx?: unknown): Promise<Response>;
  /**
   * A user's agent or graph, for the app's own handlers. No rule and no `authorize` binds it. With no `user`, the
   * threads are those of the holder of `WAYPOST_TOKEN`.
   */
  agent<State = Conversation, Input = State extends Conversation ? AgentInput : Partial<State>>(
    env: Env,
    options?: { user?: string | NamedUser; graph?: string },
  ): RemoteAgent<State, Input, State extends Conversation ? AgentSummary<unknown> : unknown>;
  /** Deletes a user's threads, memory and logins. */
  eraseUser(env: Env, user: string | NamedUser): Promise<void>;
  /** Bind it as `THREADS`. */
  WaypostThread: ObjectClass;
  /** Bind it as `USERS`. */
  WaypostUser: ObjectClass;
}

/** A user who is given and is not there must not be taken for the operator. */
function actingFor(options: object): string {
  return reading("the options", () => {
    kinds.record(options, "the options");
    const unknown = Object.keys(options).find((key) => key !== "user" && key !== "graph");
    if (unknown) throw mistake(unknown, "is not an option of agent()", "It takes user and graph.");
    if (!("user" in options)) return "null";
    const user = (typeof options.user === "string" ? { id: options.user } : options.user) as NamedUser | undefined;
    if (typeof user?.id !== "string") throw wrongType("user", "an id, or an object with one", user);
    kinds.id(user.id, "user");
    checkPlain(user.claims, "user.claims");
    return stringify({ id: user.id, claims: user.claims });
  });
}

/**
 * An agent service on Cloudflare that runs the app's own graphs.
 *
 * @example
 * const worker = createWorker({ graphs: ({ hub }) => ({ support: createAgent({ hub, tools }) }) });
 * export default worker;
 * export const { WaypostThread, WaypostUser } = worker;
 */
export function createWorker<Env extends object = AnyEnv>(options: WorkerOptions<Env> = {}): WaypostWorker<Env> {
  checkWorkerOptions(options);
  const service = new Service({ ...options });
  const send = (request: Request, env: Env, user?: string) =>
    service.respond(env, ({ core }) => core.fetch(request, user));
  const agent: WaypostWorker<Env>["agent"] = (env, options = {}) => {
    const user = actingFor(options);
    return remoteAgent({
      url: OWN_ADDRESS,
      graph: options.graph,
      fetch: (url, init) => send(new Request(url, init), env, user),
    });
  };
  return {
    fetch: (request, env = bindings as Env) => send(request, env),
    agent,
    eraseUser: async (env, user) => agent(env, { user }).eraseUser(),
    WaypostThread: threadClass(service),
    WaypostUser: userClass(service),
  };
}
