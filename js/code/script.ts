// One script, as the core drives it: see `src/host/sandbox.rs`. Nothing that comes out of the machine is trusted.

import type { JSValueHandle } from "quickjs-wasi";
import type { ScriptAdvance, ScriptCall, ScriptEnd } from "../types/host.ts";
import { atLine, describeThrown, lineIn, outOfTime } from "./failure.ts";
import type { Guest, Host } from "./guest/prelude.ts";
import { type Limits, MAX_ARGUMENTS, MAX_CODE, MAX_LOGGED, MAX_RETURNED } from "./limits.ts";
import { Machine } from "./machine.ts";
import { asFunction, FILE, mayHaveTypeArguments, unfenced, withoutTypes } from "./source.ts";

interface ScriptOptions {
  module: WebAssembly.Module;
  code: string;
  seed: number;
  limits: Limits;
}

export class Script {
  readonly #code: string;
  readonly #limits: Limits;
  #machine!: Machine;
  #guest!: JSValueHandle;
  #main!: JSValueHandle;

  /** Since the last advance. */
  #calls: ScriptCall[] = [];
  #logs: string[] = [];
  readonly #used = { calls: 0, arguments: 0, logs: 0 };
  #openCalls = 0;
  #returned: { text: string | null } | undefined;
  #failure: string | undefined;
  /** The rejected promises that nothing has caught, by their identity. Holding one keeps that from being reused. */
  readonly #uncaught = new Map<number, { promise: JSValueHandle; reason: JSValueHandle }>();

  private constructor({ code, limits }: ScriptOptions) {
    this.#code = code;
    this.#limits = limits;
  }

  /** A mistake in the code is not thrown. It ends the script as that begins. */
  static async load(options: ScriptOptions): Promise<Script> {
    const { module, code, seed, limits } = options;
    const script = new Script(options);
    script.#machine = await Machine.start({
      module,
      seed,
      ...limits,
      onUnhandledRejection: (promise, reason, isHandled) => script.#noteRejection(promise, reason, isHandled),
    });
    if (code.length > MAX_CODE) script.#fail(`It is longer than ${MAX_CODE} characters.`);
    else await script.#compile(asFunction(unfenced(code)), module).catch((thrown) => script.#failBy(thrown));
    return script;
  }

  begin(now: number): string {
    return this.#advance(now, "run", () => [this.#main]);
  }

  resolve(now: number, call: number, value: string): string {
    return this.#settle(now, "resolve", call, value);
  }

  reject(now: number, call: number, error: string): string {
    return this.#settle(now, "reject", call, error);
  }

  async #compile(source: string, module: WebAssembly.Module): Promise<void> {
    const { vm, meter } = this.#machine;
    this.#guest = vm.evalCode(GUEST_PRELUDE).consume((prelude) => {
      return vm.callFunction(prelude.getProp("install"), vm.undefined, this.#hostObject());
    });
    // Compiling runs none of the script, not even one that closes its function early.
    const isJavaScript = () => Boolean(attempt(() => meter.measure(() => vm.compile(source, FILE))));
    const plain = !mayHaveTypeArguments(source) && isJavaScript() ? source : await withoutTypes(source, module);
    this.#main = meter.measure(() => vm.evalCode(plain ?? source, FILE));
  }

  readonly #host: Host = {
    call: (tool, args, stack) => {
      const [used, { maxCalls }] = [this.#used, this.#limits];
      used.calls++;
      used.arguments += tool.length + args.length;
      if (used.calls > maxCalls) return this.#fail(`It asks for more than ${maxCalls} calls.`, lineIn(stack));
      if (used.arguments > MAX_ARGUMENTS) {
        return this.#fail(`Its calls have more than ${MAX_ARGUMENTS} characters of arguments.`, lineIn(stack));
      }
      this.#openCalls++;
      this.#calls.push({ tool, arguments: args });
    },
    log: (line) => {
      const room = MAX_LOGGED - this.#used.logs;
      if (room < 0) return;
      this.#used.logs += line.length + 1;
      this.#logs.push(line.length < room ? line : `${line.slice(0, room).toWellFormed()}… (the rest is left out)`);
    },
    finish: (text) => {
      if (text && text.length > MAX_RETURNED) this.#fail(`It returns more than ${MAX_RETURNED} characters.`);
      else this.#returned = { text: text ?? null };
    },
    fail: (message, stack) => this.#fail(message, lineIn(stack)),
  };

  /** Only strings cross, so no code of the script's runs while the host is on the stack. */
  #hostObject(): JSValueHandle {
    const { vm } = this.#machine;
    const object = vm.newObject();
    for (const [name, method] of Object.entries(this.#host)) {
      const wrapped = vm.newFunction(name, (...args) => {
        const texts = args.map((each) => (vm.typeof(each) === "string" ? each.toString().toWellFormed() : ""));
        if (this.#failure === undefined) method(...texts);
        return vm.undefined;
      });
      vm.setProp(object, name, wrapped);
    }
    return object;
  }

  #noteRejection(promise: JSValueHandle, reason: JSValueHandle, isHandled: boolean): void {
    const known = this.#uncaught.get(promise.identity);
    known?.promise.dispose();
    known?.reason.dispose();
    if (isHandled) this.#uncaught.delete(promise.identity);
    else this.#uncaught.set(promise.identity, { promise: promise.dup(), reason: reason.dup() });
  }

  #settle(now: number, method: keyof Guest, call: number, json: string): string {
    const { vm } = this.#machine;
    this.#openCalls--;
    return this.#advance(now, method, () => [vm.newNumber(call), vm.newString(json)]);
  }

  #advance(now: number, method: keyof Guest, args: () => JSValueHandle[]): string {
    this.#machine.now = now;
    this.#enter(method, args);
    const [uncaught] = this.#uncaught.values();
    // Like a program in Node, it ends once no call is open, and a failure that nothing awaited is then its own.
    if (uncaught && this.#openCalls === 0) this.#enter("fail", () => [uncaught.reason]);
    const end = this.#end();
    const advance: ScriptAdvance = { calls: end ? [] : this.#calls, logs: this.#logs, end };
    [this.#calls, this.#logs] = [[], []];
    return JSON.stringify(advance);
  }

  #enter(method: keyof Guest, args: () => JSValueHandle[]): void {
    if (this.#failure !== undefined) return;
    const { vm, meter } = this.#machine;
    try {
      meter.measure(() => {
        const handles = args();
        vm.callFunction(this.#guest.getProp(method), vm.undefined, ...handles).dispose();
        for (const handle of handles) handle.dispose();
        vm.executePendingJobs();
      });
      if (meter.isSpent) this.#fail(outOfTime(this.#limits));
    } catch (thrown) {
      this.#failBy(thrown);
    }
  }

  #end(): ScriptEnd | undefined {
    if (this.#failure !== undefined) return { failed: this.#failure };
    if (this.#openCalls > 0) return;
    return this.#returned
      ? { returned: this.#returned.text }
      : { failed: "It awaits a promise that nothing will settle." };
  }

  #failBy(thrown: unknown): void {
    const { message, line } = describeThrown(thrown, this.#limits);
    this.#fail(message, line);
  }

  #fail(message: string, line = Number.NaN): void {
    const why = this.#machine.meter.isSpent ? outOfTime(this.#limits) : message;
    this.#failure ??= atLine(why, line, this.#code);
    this.#machine.meter.stop();
  }
}

function attempt<T>(work: () => T): T | undefined {
  try {
    return work();
  } catch {
    return undefined;
  }
}
