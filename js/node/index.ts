export { type PostgresPool, postgresStore } from "./postgres.ts";
export { serve } from "./serve.ts";
export { sqliteStore } from "./sqlite.ts";
