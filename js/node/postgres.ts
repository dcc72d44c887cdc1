import { text, withMethods } from "../check/kinds.ts";
import { mistake } from "../check/mistake.ts";
import { optionsReader } from "../check/options.ts";
import { keyRange, type Store } from "../stores/store.ts";

/** A `Pool` of `pg`, or anything else with its `query`. */
export interface PostgresPool {
  query(sql: string, parameters?: unknown[]): Promise<{ rows: Record<string, unknown>[] }>;
}

/** The server has undone the statement because of another, so it can be sent again. */
const SERIALIZATION_FAILURE = "40001";
const DEADLOCK = "40P01";
const MAX_TRIES = 20;

const poolKind = withMethods("a pool", ["query"], 'Pass new Pool({ connectionString }) from "pg".');

const readOptions = optionsReader<{ table?: string }>({
  table(value, path) {
    text(value, path);
    if (/^([a-z_][a-z0-9_]{0,62}\.)?[a-z_][a-z0-9_]{0,49}$/.test(value as string)) return;
    throw mistake(path, "is not a plain name", "Use up to 50 small letters, digits and _, perhaps after `schema.`.");
  },
});

const quoted = (name: string) => `"${name.replace(".", '"."')}"`;

/**
 * Keys are collated as bytes, whatever the database's locale. Values are bytes, since text cannot hold NUL.
 *
 * A commit is one call of a function, so a process that dies or is frozen never holds a lock. A row that is absent
 * cannot be locked, so one is put in its place for the moment: a second commit that wants it waits, and then sees
 * what the first has left.
 */
const schema = (table: string, commit: string) => `
DO $create$ BEGIN
  -- Two processes that both create a table can otherwise fail, even with IF NOT EXISTS.
  PERFORM pg_advisory_xact_lock(hashtext('${table}'));
  CREATE TABLE IF NOT EXISTS ${table} (key text COLLATE "C" PRIMARY KEY, value bytea NOT NULL);
  CREATE OR REPLACE FUNCTION ${commit}(
    expected_keys text[], expected_values bytea[], put_keys text[], put_values bytea[], deleted_keys text[]
  ) RETURNS boolean LANGUAGE plpgsql AS $commit$
  DECLARE
    expected record;
    placeholders text[] := '{}';
    all_hold boolean := true;
  BEGIN
    FOR expected IN
      SELECT DISTINCT k COLLATE "C" AS k, v FROM unnest(expected_keys, expected_values) AS e(k, v) ORDER BY 1, 2
    LOOP
      IF expected.v IS NULL THEN
        INSERT INTO ${table} VALUES (expected.k, '') ON CONFLICT DO NOTHING;
        IF FOUND THEN placeholders := placeholders || expected.k; END IF;
      ELSE
        PERFORM FROM ${table} WHERE key = expected.k AND value = expected.v FOR UPDATE;
      END IF;
      all_hold := FOUND;
      EXIT WHEN NOT all_hold;
    END LOOP;
    DELETE FROM ${table} WHERE key = ANY (placeholders);
    IF NOT all_hold THEN RETURN false; END IF;
    INSERT INTO ${table} SELECT * FROM unnest(put_keys, put_values)
      ON CONFLICT (key) DO UPDATE SET value = excluded.value;
    DELETE FROM ${table} WHERE key = ANY (deleted_keys);
    -- An intent must be on disk before its write is sent.
    IF current_setting('synchronous_commit') = 'off' THEN PERFORM set_config('synchronous_commit', 'on', true); END IF;
    RETURN true;
  END $commit$;
END $create$`;

const textOf = (value: unknown) => Buffer.from(value as Uint8Array).toString();

/**
 * A store in one table of a PostgreSQL database, which any number of processes can share. It makes the table, and a
 * function beside it, on first use. The pool stays the app's to close.
 *
 * @example
 * const store = postgresStore(new pg.Pool({ connectionString }));
 */
export function postgresStore(pool: PostgresPool, options: { table?: string } = {}): Store {
  poolKind(pool, "the pool");
  const { table: name = "waypost" } = readOptions(options);
  const [table, commit] = [quoted(name), quoted(`${name}_commit_v1`)];

  async function send(sql: string, parameters?: unknown[]) {
    for (let tries = 1; ; tries++) {
      try {
        return (await pool.query(sql, parameters)).rows;
      } catch (error) {
        const code = (error as { code?: unknown } | undefined)?.code;
        if (tries === MAX_TRIES || (code !== SERIALIZATION_FAILURE && code !== DEADLOCK)) throw error;
      }
    }
  }

  /** It looks first, so that a role which may not create anything can use what another has made. */
  async function prepare(): Promise<void> {
    const found = await send("SELECT 1 WHERE to_regclass($1) IS NOT NULL AND to_regproc($2) IS NOT NULL", [
      table,
      commit,
    ]);
    if (found.length === 0) await send(schema(table, commit));
  }

  let prepared: Promise<void> | undefined;
  async function query(sql: string, parameters: unknown[]) {
    prepared ??= prepare().catch((error) => {
      prepared = undefined;
      throw error;
    });
    await prepared;
    return send(sql, parameters);
  }

  return {
    async get(key) {
      const [row] = await query(`SELECT value FROM ${table} WHERE key = $1`, [key]);
      return row && textOf(row.value);
    },
    async list(prefix, { after, limit } = {}) {
      const { first, end } = keyRange(prefix, after);
      const sql = `SELECT key, value FROM ${table} WHERE key >= $1 AND key < $2 ORDER BY key LIMIT $3`;
      const rows = await query(sql, [first, end, limit ?? null]);
      return rows.map(({ key, value }) => [key as string, textOf(value)]);
    },
    async commit({ expect = [], put = [], delete: removed = [] }) {
      // One statement cannot change a row twice, and the last value is the one that counts.
      const puts = new Map(put);
      const applied = await query(`SELECT 1 WHERE ${commit}($1, $2, $3, $4, $5)`, [
        expect.map(([key]) => key),
        expect.map(([, value]) => (value === null ? null : Buffer.from(value))),
        [...puts.keys()],
        Array.from(puts.values(), (value) => Buffer.from(value)),
        removed,
      ]);
      return applied.length > 0;
    },
  };
}
