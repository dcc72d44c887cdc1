import { sqlStore } from "./sql.ts";
import type { Store } from "./store.ts";

/** The part of `DurableObjectStorage` that is used. */
interface Storage {
  sql: { exec(sql: string, ...parameters: (string | number)[]): { toArray(): Record<string, unknown>[] } };
  transactionSync<T>(work: () => T): T;
}

/** A store in the table `waypost` of a Durable Object that is backed by SQLite: `durableObjectStore(ctx.storage)`. */
export function durableObjectStore(storage: Storage): Store {
  return sqlStore({
    query: (sql, ...parameters) => storage.sql.exec(sql, ...parameters).toArray(),
    transaction: (work) => storage.transactionSync(work),
  });
}
