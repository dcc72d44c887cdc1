// The way into the Worker's Rust, which makes itself anew after a trap: see `src/edge/entry.rs`.

import type { CoreService } from "#glue";
import { currentCore, loadCore } from "../core.ts";
import { type ErrorData, report } from "../error.ts";
import type { Instance } from "../instance.ts";
import { describePanic, type Panic } from "../platform/panic.ts";
import { AppCode } from "./code.ts";
import type { WorkerOptions } from "./options.ts";

/** What it holds is of no use once `instance` has failed. */
export interface Started {
  instance: Instance;
  core: CoreService;
}

/** Every caller in flight gets this, and what a panic quotes may be another user's. The log has all of it. */
function trapResponse(panic: Panic | undefined): Response {
  const how = panic ? describePanic({ ...panic, message: panic.message.replace(/[`"'].*/s, "…") }) : "failed";
  const error: ErrorData = {
    code: "internal",
    message: `the Worker ${how}`,
    hint: "Try again, but check first whether a write took effect. The Worker's log has more.",
  };
  return Response.json({ error }, { status: 500 });
}

export class Service<Env extends object> {
  readonly #options: WorkerOptions<Env>;
  #started: Started | undefined;

  constructor(options: WorkerOptions<Env>) {
    this.#options = options;
  }

  /** An isolate has one set of bindings, so the first `env` is kept. */
  async start(env: Env): Promise<Started> {
    await loadCore();
    const instance = currentCore();
    if (this.#started?.instance !== instance) {
      this.#started = { instance, core: new AppCode(this.#options, env, instance).core };
    }
    return this.#started;
  }

  /** The core answers its own errors, so what is caught here is a trap. */
  async respond(env: Env, answer: (started: Started) => Promise<Response>): Promise<Response> {
    const started = await this.start(env);
    try {
      return await answer(started);
    } catch (thrown) {
      report(thrown);
      return trapResponse(started.instance.panic);
    }
  }
}
