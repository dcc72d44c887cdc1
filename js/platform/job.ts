/** A promise that settles at once when cancelled. Wasm holds on to whatever it waits for, until that settles. */
export interface Job<T> {
  promise: Promise<T | undefined>;
  cancel(): void;
}

export function job<T>(work: PromiseLike<T>, onCancel?: () => void): Job<T> {
  const { promise, resolve, reject } = Promise.withResolvers<T | undefined>();
  work.then(resolve, reject);
  // A job that is cancelled before wasm has looked at it has no one to hear of its failure.
  promise.catch(() => {});
  return {
    promise,
    cancel() {
      resolve(undefined);
      onCancel?.();
    },
  };
}

export function timer(ms: number): Job<void> {
  const { promise, resolve } = Promise.withResolvers<void>();
  const handle = setTimeout(resolve, ms);
  return {
    promise,
    cancel() {
      clearTimeout(handle);
      resolve();
    },
  };
}

/** Resolves to the signal's reason. */
export function whenAborted(signal: AbortSignal): Job<unknown> {
  const { promise, resolve } = Promise.withResolvers();
  const cancel = () => {
    signal.removeEventListener("abort", cancel);
    resolve(signal.reason);
  };
  signal.addEventListener("abort", cancel);
  return { promise, cancel };
}
