import assert from "node:assert/strict";
import { fork } from "node:child_process";
import { once } from "node:events";
import { test } from "node:test";
import { postgresStore } from "waypost/node";
import { storeContract } from "waypost/testing";
import { failure, seeded, until } from "../support/common.mjs";
import { fakeServer, text } from "../support/fake-server.mjs";
import { startPostgres } from "../support/postgres.mjs";
import { file } from "../support/programs.mjs";
import { chaserOn } from "./chasing-process.mjs";

const upTo = (length) => Array.from({ length }, (_, n) => n);

test("postgresStore", async (t) => {
  const postgres = await startPostgres(t);
  const pool = postgres.pool();
  let tables = 0;
  const empty = (on = pool) => postgresStore(on, { table: `table_${++tables}` });

  for (const isolation of ["read committed", "serializable"]) {
    const own = postgres.pool({ options: `-c default_transaction_isolation=${isolation.replace(" ", "\\ ")}` });
    for (const { name, run } of storeContract(() => empty(own))) await t.test(`${name}, in ${isolation}`, run);
  }

  await t.test("the database's own order is not that of bytes", async () => {
    assert.deepEqual((await pool.query("SELECT 'a' < 'B' AS less")).rows, [{ less: true }]);
  });

  await t.test("keeps NUL, a byte order mark and backslashes, and expects them exactly", async () => {
    const [store, value] = [empty(), '\ufeffa\0b\\x00"{,}'];
    await store.commit({ put: [["k", value]] });
    assert.deepEqual([await store.get("k"), await store.list("")], [value, [["k", value]]]);
    assert.equal(await store.commit({ expect: [["k", "\ufeffa"]] }), false);
    assert.equal(await store.commit({ expect: [["k", value]] }), true);
  });

  await t.test("of two commits that each expect the other's key to be absent, one wins", async () => {
    const store = empty();
    const claim = (own, other) => store.commit({ expect: [own, other].map((key) => [key, null]), put: [[own, ""]] });
    for (const n of upTo(200)) {
      const won = await Promise.all([claim(`a${n}`, `b${n}`), claim(`b${n}`, `a${n}`)]);
      assert.equal(won.filter(Boolean).length, 1);
    }
    assert.equal((await store.list("")).length, 200);
  });

  await t.test("many stores make one table at once, and lose no update", async () => {
    const add = async (store) => {
      for (let old; !(await store.commit({ expect: [["n", old ?? null]], put: [["n", `${Number(old ?? 0) + 1}`]] })); )
        old = await store.get("n");
    };
    const stores = upTo(10).map(() => postgresStore(pool, { table: "public.counter" }));
    await Promise.all(stores.flatMap((store) => upTo(10).map(() => add(store))));
    assert.equal(await stores[0].get("n"), "100");
  });

  await t.test("a role that may not create uses the table once it is there", async () => {
    await pool.query("CREATE ROLE app");
    const store = postgresStore(postgres.pool({ options: "-c role=app" }), { table: "granted" });
    await assert.rejects(store.get("k"), /permission denied/);
    await postgresStore(pool, { table: "granted" }).get("k");
    await pool.query("GRANT SELECT, INSERT, UPDATE, DELETE ON granted TO app");
    assert.equal(await store.commit({ expect: [["k", null]], put: [["k", "v"]] }), true);
  });

  await t.test("names a wrong pool or table", async () => {
    await failure(() => postgresStore(postgres.url), "invalid_config", /must be a pool/);
    await failure(() => postgresStore(pool, { table: 'a"; DROP TABLE b' }), "invalid_config", /plain name/);
  });

  await t.test("four processes, killed at random, finish 1,000 waiting threads and repeat no write", async (t) => {
    const [writes, random, threads] = [[], seeded(), upTo(1000).map((n) => `t${n}`)];
    const server = await fakeServer(t, { on: (x) => void (x.tool && writes.push(x.params.arguments.id)) });
    const { hub, graph } = await chaserOn(pool, server.url);
    const inBatches = async (items, use) => {
      for (let from = 0; from < items.length; from += 10) await Promise.all(items.slice(from, from + 10).map(use));
    };
    await inBatches(threads, async (thread) => {
      assert.equal((await graph.invoke({ sleepMs: 2000 + random(2000) }, { thread })).status, "interrupted");
    });

    const start = () => fork(file("tests/node/chasing-process.mjs"), [postgres.url, server.url]);
    const kill = (child) => child.kill("SIGKILL") && once(child, "exit");
    const children = upTo(4).map(start);
    t.after(() => Promise.all([...children.map(kill), hub.close()]));
    const sending = (async () => {
      await until(() => writes.length > 500);
      await inBatches(threads, (thread) => graph.send("paid", thread, { thread }));
    })();
    for (const kills of upTo(20)) {
      await until(() => writes.length > kills * 70 + random(50));
      const victim = random(4);
      await kill(children[victim]);
      children[victim] = start();
    }
    await sending;

    // A kill inside a write leaves a question, which a person answers by looking at the server.
    let doubts = 0;
    await until(async () => {
      const open = (await graph.listThreads({ limit: 1000 })).filter(({ status }) => status !== "done");
      for (const { thread } of open.filter(({ status, waiting }) => status === "interrupted" && !waiting)) {
        const { status, interrupts: [doubt] = [] } = await graph.getState({ thread });
        if (status !== "interrupted" || doubt.kind !== "outcome_unknown") continue;
        const answer = writes.includes(doubt.arguments.id)
          ? { action: "result", result: text("") }
          : { action: "retry" };
        await graph.resume({ [doubt.id]: answer }, { thread });
        doubts++;
      }
      return open.length === 0;
    });
    t.diagnostic(`${doubts} kills fell inside a write`);
    assert.deepEqual(writes.toSorted(), threads.flatMap((id) => [`${id} slept`, `${id} paid`]).sort());
    await inBatches(threads, async (thread) => assert.equal((await graph.getState({ thread })).state.got, thread));
    await until(async () => (await postgresStore(pool).list("due/")).length === 0);
  });
});
