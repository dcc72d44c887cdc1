import * as kinds from "../check/kinds.ts";
import { mistake, reading, wrongType } from "../check/mistake.ts";
import { checkOwnMembers, checkPlain, isRecord, memberPath } from "../check/plain.ts";
import type { Hub } from "../hub.ts";
import { stringify } from "../json.ts";

type Given<Value> = Value | Promise<Value>;

/** Someone who is signed in. */
export interface GatewayUser {
  id: string;
  claims?: Record<string, unknown>;
}

/** What `authorize` is asked. */
export interface GatewayAccess {
  /** With no sign-in, the id is that of the hub's view, or empty. */
  user: Required<GatewayUser>;
  action: "call" | "login" | "run";
  /** For a `call` or a `login`. */
  server?: string;
  /** A `call` without one is for a server's prompts and resources. */
  tool?: string;
  /** Set when it is asked whether the user may approve a call, be it their own or an agent's. */
  approved?: true;
  /** For a `run`: the agent's name. */
  graph?: string;
}

/** An agent, or a compiled graph whose state has `messages`. */
export interface GatewayAgent {
  stream(input: never, options: never): AsyncIterable<unknown>;
  streamResume(answers: never, options: never): AsyncIterable<unknown>;
}

/** What `createGateway` takes. See `docs/gateway.md`. */
export interface GatewayOptions {
  hub: Hub;
  /** Offers only this group of the config's `routing`. */
  route?: string;
  /** Lists `search_tools` and `call_tool` in place of the hub's tools. */
  search?: boolean;
  /** Lists `search_tools` and `run_code` in their place. The hub must have been given `code`. */
  code?: boolean;
  /** Each is a tool. It runs on the caller's view of its hub. */
  agents?: Record<string, GatewayAgent | { agent: GatewayAgent; description?: string }>;
  /** What clients call the server. Default: `"waypost"`. */
  name?: string;
  /** For clients' models. Default: those of the servers. */
  instructions?: string;
  /** Gives nothing for a caller who is not signed in. Each user gets their own view of the hub. */
  authenticate?: (request: Request) => Given<GatewayUser | undefined | null>;
  /** In place of `authenticate`: lets in the holders of this issuer's JWTs. The default `audience` is `url`. */
  jwt?: { issuer: string; audience?: string | string[]; jwksUrl?: string };
  /** Only `true` allows. What a user may not use is not listed either. */
  authorize?: (request: GatewayAccess) => Given<boolean>;
  /** Where clients get a token. Default: `jwt.issuer`. */
  authorizationServers?: string[];
  /** The scopes that clients are told to ask for. */
  scopes?: string[];
  /** The address that clients use, as in `https://example.com/mcp`. */
  url?: string;
  /** The names that it may be reached by, besides loopback ones and that of `url`. */
  hosts?: string[];
  /** The pages that may use it. */
  origins?: string[];
  limits?: {
    /** Default: 8 MiB. */
    bodyBytes?: number;
    /** Of clients before 2026. Default: 10,000. With 0 there are none, as behind a load balancer. */
    sessions?: number;
    /** At once, streams among them. Default: 10,000. */
    requests?: number;
    /** Default: 1,000. */
    pageSize?: number;
  };
}

/** What `waypost serve` adds, whose callers are all the person who ran it. */
export interface OwnOptions {
  "~sharesOwnUser"?: boolean;
  "~beginLogin"?: (server: string) => Promise<string>;
}

export interface CheckedOptions extends Pick<GatewayOptions, "hub" | "authenticate" | "authorize"> {
  agents: Map<string, GatewayAgent>;
  jwtTerms?: string;
  sharesOwnUser?: boolean;
  beginLogin?: OwnOptions["~beginLogin"];
}

const SETTINGS = [
  "route",
  "search",
  "code",
  "name",
  "instructions",
  "authorizationServers",
  "scopes",
  "url",
  "hosts",
  "origins",
  "limits",
];
const KEYS = ["hub", "agents", "authenticate", "jwt", "authorize", ...SETTINGS];

/** Each entry of the package has its own copy of the class. */
function checkHub(hub: Hub): void {
  const entry = hub?.shared?.entry;
  if (entry === "waypost/hub") {
    throw mistake("hub", 'comes from "waypost/hub", which has no gateway', 'Import connect from "waypost" instead.');
  }
  if (!entry) throw wrongType("hub", "a hub", hub, "Pass the result of `await connect(config)`.");
  if (hub.shared.lentView !== undefined) throw mistake("hub", "is lent by a Worker", "Set worker.gateway instead.");
}

function readAgents(given: GatewayOptions["agents"] = {}, hasSignIn: boolean) {
  kinds.record(given, "agents");
  return Object.entries(given).map(([name, entry]) => {
    const path = memberPath("agents", name);
    const { agent, ...offer } = isRecord(entry) && "agent" in entry ? entry : { agent: entry };
    kinds.withMethods("an agent", ["stream", "streamResume"], "Pass what createAgent() gave.")(agent, path);
    if (hasSignIn && !("~as" in (agent as object))) {
      throw mistake(path, "is remote, and so would act as one user for all", "Set worker.gateway in that Worker.");
    }
    return { name, agent: agent as GatewayAgent, offer };
  });
}

/** The audience is never taken from a request, whose sender could then choose it. */
function readJwt({ jwt, url, authenticate }: GatewayOptions): string | undefined {
  if (jwt === undefined) return;
  kinds.record(jwt, "jwt");
  if (authenticate) throw mistake("jwt", "is given beside `authenticate`", "Keep one of them.");
  const { issuer, audience = url, jwksUrl, ...rest } = jwt;
  const [unknown] = Object.keys(rest);
  if (unknown) throw mistake(`jwt.${unknown}`, "is not a setting", "It takes issuer, audience and jwksUrl.");
  kinds.text(issuer, "jwt.issuer");
  const audiences = [audience].flat();
  if (audiences.length === 0 || !audiences.every((each) => typeof each === "string" && each)) {
    throw mistake("jwt.audience", "is missing or empty", "Give it, or the gateway's `url`.");
  }
  const keys = URL.parse(jwksUrl ?? issuer);
  if (keys?.protocol !== "https:" && !["localhost", "127.0.0.1", "[::1]"].includes(keys?.hostname ?? "")) {
    throw mistake(jwksUrl ? "jwt.jwksUrl" : "jwt.issuer", "must be an https address");
  }
  return stringify({ issuer, audience: audiences, jwksUrl });
}

/** A misspelt `authenticate` would let everyone in, so no unknown key is passed over. */
export function readOptions(given: GatewayOptions & OwnOptions): { options: CheckedOptions; settings: object } {
  return reading("the options", () => {
    kinds.record(given, "the options");
    checkOwnMembers(given, "", []);
    const unknown = Object.keys(given).find((key) => !KEYS.includes(key) && !key.startsWith("~"));
    if (unknown) throw mistake(unknown, "is not an option of createGateway()", `It takes ${KEYS.join(", ")}.`);
    const { hub, authenticate, authorize, jwt } = given;
    checkHub(hub);
    if (authenticate !== undefined) kinds.callable(authenticate, "authenticate");
    if (authorize !== undefined) kinds.callable(authorize, "authorize");
    const [jwtTerms, hasSignIn] = [readJwt(given), Boolean(authenticate ?? jwt)];
    if (given.authorizationServers && !hasSignIn) {
      throw mistake("authorizationServers", "would keep nobody out", "Give `jwt` or `authenticate` too.");
    }
    if (typeof given.code === "object") {
      throw mistake("code", "must be true or false", "Give codeMode() to connect(), and `code: true` here.");
    }
    const agents = readAgents(given.agents, hasSignIn);
    const settings = {
      ...Object.fromEntries(Object.entries(given).filter(([key]) => SETTINGS.includes(key))),
      authorizationServers: given.authorizationServers ?? jwt?.issuer,
      agents: Object.fromEntries(agents.map(({ name, offer }) => [name, offer])),
      hasSignIn,
    };
    checkPlain(settings, "");
    const own = { sharesOwnUser: given["~sharesOwnUser"], beginLogin: given["~beginLogin"] };
    const byName = new Map(agents.map(({ name, agent }) => [name, agent]));
    return { options: { hub, authenticate, authorize, jwtTerms, agents: byName, ...own }, settings };
  });
}
