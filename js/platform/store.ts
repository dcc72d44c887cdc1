// Async wrappers, so that a store that throws or answers at once looks like any other.

import type { Store } from "../stores/store.ts";

const ids = new WeakMap<Store, number>();
let lastId = 0;

export function storeId(store: Store): number {
  if (!ids.has(store)) ids.set(store, ++lastId);
  return ids.get(store) as number;
}

export async function storeGet(store: Store, key: string) {
  return store.get(key);
}

export async function storeList(store: Store, prefix: string, after: string | undefined, limit: number | undefined) {
  return (await store.list(prefix, { after, limit })).flat();
}

/** A commit, as the core puts it together. */
export class Draft {
  readonly #change = { expect: [] as [string, string | null][], put: [] as [string, string][], delete: [] as string[] };

  expect(key: string, value: string | undefined): void {
    this.#change.expect.push([key, value ?? null]);
  }

  write(key: string, value: string | undefined): void {
    if (value === undefined) this.#change.delete.push(key);
    else this.#change.put.push([key, value]);
  }

  async commit(store: Store): Promise<boolean> {
    const applied = await store.commit(this.#change);
    if (typeof applied !== "boolean") throw new TypeError("commit() must resolve to true or false");
    return applied;
  }
}
