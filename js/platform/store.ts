// Async wrappers, so that a store that throws or answers at once looks like any other.

import type { Store } from "../stores/store.ts";

export async function storeGet(store: Store, key: string) {
  return store.get(key);
}

export async function storeList(store: Store, prefix: string, after: string | undefined, limit: number | undefined) {
  return (await store.list(prefix, { after, limit })).flat();
}

export async function storeCommit(
  store: Store,
  expect: [string, string | null][],
  put: [string, string][],
  keys: string[],
) {
  const applied = await store.commit({ expect, put, delete: keys });
  if (typeof applied !== "boolean") throw new TypeError("commit() must resolve to true or false");
  return applied;
}
