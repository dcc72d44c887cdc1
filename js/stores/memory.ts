import { keyRange, type Store } from "./store.ts";

/** A store that lasts as long as the object does. */
export function memoryStore(): Store {
  const values = new Map<string, string>();
  const sorted: string[] = [];

  /** Where `key` is, or would go. */
  function place(key: string): number {
    let [low, high] = [0, sorted.length];
    while (low < high) {
      const middle = (low + high) >>> 1;
      if ((sorted[middle] as string) < key) low = middle + 1;
      else high = middle;
    }
    return low;
  }

  return {
    get: async (key) => values.get(key),

    async list(prefix, { after, limit = Infinity } = {}) {
      const { first, end } = keyRange(prefix, after);
      const start = place(first);
      return sorted.slice(start, Math.min(place(end), start + limit)).map((key) => [key, values.get(key) as string]);
    },

    async commit({ expect = [], put = [], delete: removed = [] }) {
      if (expect.some(([key, value]) => (values.get(key) ?? null) !== value)) return false;
      for (const [key, value] of put) {
        if (!values.has(key)) sorted.splice(place(key), 0, key);
        values.set(key, value);
      }
      // From the end, so that deleting a run of keys does not shift the same ones again and again.
      for (const key of removed.toReversed()) if (values.delete(key)) sorted.splice(place(key), 1);
      return true;
    },
  };
}
