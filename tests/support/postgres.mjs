// A PostgreSQL server of the test's own, on a socket in its folder.

import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { chownSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import pg from "pg";
import { until } from "./common.mjs";

const NOBODY = 65_534;
/** PostgreSQL refuses to run as root. */
const AS_USER = process.getuid() === 0 ? { uid: NOBODY, gid: NOBODY } : {};

/** Its database sorts text as English does, and so not by bytes. `pool` makes one that ends with the test `t`. */
export async function startPostgres(t) {
  const folder = mkdtempSync(join(tmpdir(), "waypost-pg-"));
  if (AS_USER.uid) chownSync(folder, NOBODY, NOBODY);
  const [program, options] = [(name) => join(process.env.WAYPOST_POSTGRES, name), { ...AS_USER, cwd: folder, env: {} }];
  const locale = ["--encoding=UTF8", "--locale=C", "--locale-provider=icu", "--icu-locale=en"];
  execFileSync(program("initdb"), ["-D", folder, "-U", "test", "--auth=trust", "--no-sync", ...locale], options);
  // The tests kill its clients, and never the machine.
  const settings = ["-c", "listen_addresses=", "-c", "fsync=off"];
  const server = spawn(program("postgres"), ["-D", folder, "-k", folder, ...settings], { ...options, stdio: "ignore" });
  const [exited, pools] = [once(server, "exit"), []];
  t.after(async () => {
    await Promise.all(pools.map((pool) => pool.end()));
    server.kill("SIGQUIT");
    await exited;
    rmSync(folder, { recursive: true });
  });
  const url = `postgres://test@/postgres?host=${folder}`;
  function pool(more) {
    // An idle connection that the server's end closes is an event, which must be heard.
    pools.push(new pg.Pool({ connectionString: url, ...more }).on("error", () => {}));
    return pools.at(-1);
  }
  const first = pool();
  await until(() => first.query("SELECT 1").catch(() => false));
  return { url, pool };
}
