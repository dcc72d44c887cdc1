import * as kinds from "../check/kinds.ts";
import { mistake, reading } from "../check/mistake.ts";
import { checkOwnMembers } from "../check/plain.ts";
import type { Config, ServerConfig } from "../config.ts";
import type { Subgraph } from "../graph/graph.ts";
import type { Interrupt } from "../graph/run.ts";
import type { Hub } from "../hub.ts";
import type { ConnectOptions } from "../live.ts";

type Given<Value> = Value | Promise<Value>;

/** The bindings of an app that gives them no type. */
export type AnyEnv = Record<string, unknown>;

/** Someone who is signed in. */
export interface User {
  /** A JWT's subject, or what `authenticate` gave. */
  id: string;
  claims: Record<string, unknown>;
  /** Set for the holder of `WAYPOST_TOKEN`, whose id is `"token"`. */
  isOperator?: true;
}

/** A user as the app names them. */
export type NamedUser = { id: string; claims?: Record<string, unknown> };

/** What `authorize` is asked. */
export interface AccessRequest<Env = AnyEnv> {
  user: User;
  /** Whose thread or data it is. That is `user`, unless `worker.access` opens other users' threads to them. */
  owner: User;
  action: "run" | "call" | "read" | "import" | "delete" | "login" | "relay";
  graph?: string;
  /** For a `call` or a `login`. */
  server?: string;
  /** A `call` without one is for a server's resources or prompts. */
  tool?: string;
  /** Set for a `call` whose caller says that it is approved. */
  approved?: true;
  /** Those that a resume answers. */
  interrupts?: Interrupt[];
  /** For a `run` that sends an event: its name. If the thread has not begun, there is no `graph`. */
  event?: string;
  /** Set for a `run` that saves a schedule. Its runs are not asked about. */
  schedule?: true;
  env: Env;
}

/** The options of `connect` that a Worker does not settle itself. */
export type HubOptions = Omit<ConnectOptions, (typeof SETTLED_BY_WORKER)[number]>;

export const SETTLED_BY_WORKER = ["env", "store", "storeCatalogs", "redirectUrl", "relayToken"] as const;

/** What `createWorker` takes. See `docs/worker.md`. */
export interface WorkerOptions<Env = AnyEnv> {
  /** Default: the variable `WAYPOST_CONFIG`. */
  config?: Config | string | ((env: Env) => Config | string);
  /** Hooks and the like, as for `connect`. */
  hubOptions?: HubOptions | ((env: Env) => HubOptions);
  /** The app's graphs and agents by name, over the hub of a thread's owner. It is called for each request that needs one. */
  graphs?: (given: { hub: Hub; env: Env; user: User }) => Given<Record<string, Subgraph>>;
  /** Gives nothing for a caller who is not signed in. Default: the token and JWTs. */
  authenticate?: (request: Request, env: Env) => Given<NamedUser | undefined | null>;
  /** Only `true` allows. */
  authorize?: (request: AccessRequest<Env>) => Given<boolean>;
  /** A run's context. `given` is the one that the caller sent, which is otherwise dropped. */
  context?: (given: {
    user: User;
    request: Request;
    env: Env;
    given?: Record<string, unknown>;
  }) => Given<object | undefined>;
  /** This user's own servers, beside the config's. */
  servers?: (given: { user: User; env: Env }) => Given<Record<string, ServerConfig> | undefined>;
  /** The path that `fetch` is mounted under, such as `/agent`. */
  basePath?: string;
}

const HOOKS = ["graphs", "authenticate", "authorize", "context", "servers"];
const KEYS = ["config", "hubOptions", "basePath", ...HOOKS];

/** A misspelt `authorize` would let everyone in, so no unknown key is passed over. */
export function checkWorkerOptions(options: object): void {
  reading("the options", () => {
    kinds.record(options, "the options");
    checkOwnMembers(options, "", []);
    for (const [key, value] of Object.entries(options)) {
      if (!KEYS.includes(key)) throw mistake(key, "is not an option of createWorker()", `It takes ${KEYS.join(", ")}.`);
      if (value !== undefined && HOOKS.includes(key)) kinds.callable(value, key);
    }
    const { basePath } = options as WorkerOptions;
    if (basePath !== undefined && !/^(\/[^/?#\s]+)*\/?$/.test(basePath)) {
      throw mistake("basePath", "is not a path", 'Write it as "/agent".');
    }
  });
}
