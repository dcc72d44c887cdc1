// One QuickJS in a wasm instance of its own, with a clock that is set and time that is metered.

import { Intrinsics, QuickJS, type QuickJSOptions } from "quickjs-wasi";

/** With more, the host's own stack would give out first. */
const STACK_BYTES = 256 << 10;
/** What these show differs from one run to the next. */
const LEFT_OUT = Intrinsics.WEAK_REF | Intrinsics.PERFORMANCE;
/**
 * The wasm yields after a fixed amount of work, in whichever loop it is: see `scripts/wasm/meter.mjs`. A Worker's clock
 * stands still while code runs, so the yields are counted too. This many take a millisecond or less.
 */
const YIELDS_PER_MS = 2;
/** QuickJS is first asked to stop, since it then names the line. Some of its built-ins never look. */
const YIELDS_OF_GRACE = 20;

export interface MachineOptions extends Pick<QuickJSOptions, "onUnhandledRejection"> {
  module: WebAssembly.Module;
  timeoutMs: number;
  memoryBytes: number;
  seed: number;
}

class Meter {
  isSpent = false;
  #msLeft: number;
  #yieldsLeft: number;
  /** When the present stretch of work began, if there is one. */
  #since: number | undefined;

  constructor(ms: number) {
    this.#msLeft = ms;
    this.#yieldsLeft = ms * YIELDS_PER_MS;
  }

  measure<T>(work: () => T): T {
    const since = performance.now();
    this.#since = since;
    try {
      return work();
    } finally {
      this.#msLeft -= performance.now() - since;
      this.#since = undefined;
    }
  }

  /** Ends the work that is going on, as if its time were up. */
  stop(): void {
    this.isSpent = true;
    this.#yieldsLeft = Math.min(this.#yieldsLeft, 0);
  }

  /** What this throws unwinds the wasm, which can then not be used again. */
  onYield(): void {
    if (this.#since === undefined) return;
    if (performance.now() - this.#since > this.#msLeft) this.#yieldsLeft = Math.min(this.#yieldsLeft, 0);
    this.isSpent = --this.#yieldsLeft < 0;
    if (this.#yieldsLeft < -YIELDS_OF_GRACE) throw new Error("out of time");
  }
}

/** It holds nothing but its own memory, so it is left to the garbage collector. */
export class Machine {
  vm!: QuickJS;
  readonly meter: Meter;
  /** What `Date.now()` gives. */
  now: number;

  private constructor({ timeoutMs, seed }: MachineOptions) {
    this.meter = new Meter(timeoutMs);
    // QuickJS seeds `Math.random` from the clock as it starts.
    this.now = seed;
  }

  static async start(options: MachineOptions): Promise<Machine> {
    const machine = new Machine(options);
    machine.vm = await QuickJS.create({
      wasm: options.module,
      memoryLimit: options.memoryBytes,
      maxStackSize: STACK_BYTES,
      intrinsics: Intrinsics.ALL & ~LEFT_OUT,
      timezoneOffset: 0,
      onUnhandledRejection: options.onUnhandledRejection,
      interruptHandler: () => machine.meter.isSpent,
      wasi: (memory) => ({
        sched_yield() {
          machine.meter.onYield();
          return 0;
        },
        clock_time_get(_clock: number, _precision: bigint, result: number) {
          new DataView(memory.buffer).setBigUint64(result, BigInt(machine.now) * 1_000_000n, true);
          return 0;
        },
      }),
    });
    return machine;
  }
}
