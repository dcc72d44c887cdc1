import { SortedKeys } from "./sorted-keys.ts";
import { keyRange, type Store } from "./store.ts";

/** A store that lasts as long as the object does. */
export function memoryStore(): Store {
  const values = new Map<string, string>();
  const keys = new SortedKeys();

  return {
    get: async (key) => values.get(key),

    async list(prefix, { after, limit = Infinity } = {}) {
      const { first, end } = keyRange(prefix, after);
      return keys.range(first, end, limit).map((key) => [key, values.get(key) as string]);
    },

    async commit({ expect = [], put = [], delete: removed = [] }) {
      if (expect.some(([key, value]) => (values.get(key) ?? null) !== value)) return false;
      for (const [key, value] of put) {
        if (!values.has(key)) keys.add(key);
        values.set(key, value);
      }
      for (const key of removed) if (values.delete(key)) keys.delete(key);
      return true;
    },
  };
}
