import { signal } from "@preact/signals";
import { useMemo } from "preact/hooks";

/** Work that a person asked for, and how it went. One runs at a time. */
export class Task<Value = unknown> {
  readonly #state = signal<{ stop?: AbortController; value?: Value; error?: unknown; tookMs?: number }>({});

  get state() {
    const { stop, ...outcome } = this.#state.value;
    return { ...outcome, isBusy: Boolean(stop) };
  }

  async run(work: (signal: AbortSignal) => Promise<Value>): Promise<void> {
    if (this.#state.peek().stop) return;
    const [stop, began] = [new AbortController(), performance.now()];
    this.#state.value = { stop };
    try {
      this.#state.value = { value: await work(stop.signal), tookMs: performance.now() - began };
    } catch (error) {
      this.#state.value = { error };
    }
  }

  readonly stop = () => this.#state.peek().stop?.abort();
}

export const useTask = <Value = unknown>() => useMemo(() => new Task<Value>(), []);
