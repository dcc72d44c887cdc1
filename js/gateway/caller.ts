// The app's side of one caller, as the core uses it: see `src/bindings/gateway.rs`.

import { wrongType } from "../check/mistake.ts";
import { report, WaypostError } from "../error.ts";
import { parse, stringify } from "../json.ts";
import { verifyJwt } from "../jwt.ts";
import { cappedText } from "../request-body.ts";
import { agentRun, type RunStarter } from "./agent-run.ts";
import type { CheckedOptions, GatewayAccess, GatewayUser } from "./options.ts";

/** An id has at most this many bytes in a hub. */
const MAX_ID_BYTES = 256;

const unauthorized = (message: string) => new WaypostError({ code: "unauthorized", message, hint: "Sign in." });

async function userOfJwt(terms: string, request: Request): Promise<GatewayUser> {
  const token = request.headers.get("authorization")?.match(/^bearer +(\S+)$/i)?.[1];
  if (!token) throw unauthorized("the request has no bearer token");
  const claims = parse<{ sub: string }>(await verifyJwt(token, terms, "jwt"));
  return { id: claims.sub, claims };
}

function checkUser({ id }: GatewayUser): void {
  if (typeof id === "string" && id && id.isWellFormed() && new TextEncoder().encode(id).length <= MAX_ID_BYTES) return;
  throw wrongType("authenticate().id", `text of 1 to ${MAX_ID_BYTES} bytes`, id);
}

export class AppCaller {
  readonly restricts: boolean;
  readonly #options: CheckedOptions;
  /** There is none over stdio. */
  readonly #request: Request | undefined;
  #user: GatewayUser | undefined;

  constructor(options: CheckedOptions, request?: Request) {
    this.restricts = options.authorize !== undefined;
    this.#options = options;
    this.#request = request;
  }

  /** Gives the user whose view of the hub the caller gets. */
  async identify(): Promise<string | undefined> {
    const { hub, authenticate, jwtTerms, sharesOwnUser } = this.#options;
    // A hub that is closed throws here. Its views would otherwise be made anew.
    void hub.core;
    if (jwtTerms) this.#user = await userOfJwt(jwtTerms, this.#request as Request);
    else if (authenticate) this.#user = await this.#authenticate();
    return this.#user && !sharesOwnUser ? this.#user.id : hub.user;
  }

  /** A function that throws lets nobody in, and what it threw is not for the caller's eyes. */
  async #authenticate(): Promise<GatewayUser> {
    // The copy has no body, so that none is read for a stranger.
    const { url, method, headers, signal } = this.#request as Request;
    try {
      const user = await this.#options.authenticate?.(new Request(url, { method, headers: [...headers], signal }));
      if (user) {
        checkUser(user);
        return user;
      }
    } catch (thrown) {
      report(thrown);
    }
    throw unauthorized("the request is not signed in");
  }

  body(limit: number): Promise<string> {
    const message = `the body is larger than ${limit} bytes`;
    const tooLarge = () => new WaypostError({ code: "body_too_large", message, hint: "Send less." });
    return cappedText(this.#request as Request, limit, tooLarge);
  }

  async allows(deeds: string): Promise<string> {
    const { hub, authorize } = this.#options;
    const user = { claims: {}, ...(this.#user ?? { id: hub.user ?? "" }) };
    const failures: unknown[] = [];
    const ask = async (deed: GatewayAccess) => (await authorize?.({ ...deed, user })) === true;
    const asked = parse<GatewayAccess[]>(deeds).map((deed) => ask(deed).catch((thrown) => void failures.push(thrown)));
    const verdicts = await Promise.all(asked);
    // A list of tools may bring the same failure thousands of times.
    if (failures.length > 0) report(failures[0]);
    return stringify(verdicts.map(Boolean));
  }

  runAgent(request: string) {
    const { agents, sharesOwnUser } = this.#options;
    const find = (name: string) => {
      const agent = agents.get(name) as RunStarter & { "~as"(user: string): RunStarter };
      return this.#user && !sharesOwnUser ? agent["~as"](this.#user.id) : agent;
    };
    return agentRun(request, find, report);
  }

  beginLogin(server: string): Promise<string> | undefined {
    const begin = this.#options.beginLogin;
    return begin && Promise.resolve(server).then(begin);
  }
}
