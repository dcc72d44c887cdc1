// The limits that need no particular runtime. `tests/runtimes` tries `escapes.mjs` in each.

import assert from "node:assert/strict";
import { test } from "node:test";
import { codeMode } from "waypost/code";
import { DEAD, failure } from "../support/common.mjs";
import { on, READS, ran, reportOf, scriptFor } from "./support.mjs";

test("where the clock stands still, as in a Worker, work is counted", async (t) => {
  t.mock.method(performance, "now", () => 0);
  for (const code of ["for (;;);", "new Array(2 ** 32 - 1).sort()"]) {
    assert.match((await ran(t, code, { limits: { timeoutMs: 50 } })).report, /computed for more than 50 ms/);
  }
});

test("waiting for a tool is not computing", async (t) => {
  let now = 0;
  t.mock.method(performance, "now", () => now);
  const tools = { slow: { annotations: READS, run: () => (now += 60_000) } };
  const code = "await tools.s__slow(); let n = 0; while (n < 1e5) n++; return n";
  assert.equal((await ran(t, code, { shop: { tools } })).report, "100000");
});

test("logs are cut, and long code, long arguments and large results are refused", async (t) => {
  const { report } = await ran(t, "for (let n = 0; n < 5000; n++) console.log('🦀 line', n); return 1");
  assert.ok(report.length < 17_000 && report.endsWith("(the rest is left out)"));
  assert.match((await ran(t, `//${"x".repeat(200_000)}`)).report, /longer than/);
  const limits = { memoryBytes: 256 << 20, timeoutMs: 60_000 };
  const long = await ran(t, "const text = 'x'.repeat(1e6); for (;;) tools.s__write({ text })", { limits });
  assert.deepEqual([/characters of arguments/.test(long.report), long.sent()], [true, []]);
  const shop = { tools: { large: { annotations: READS, run: () => "x".repeat(7e6) } } };
  assert.match((await ran(t, "for (;;) await tools.s__large()", { shop, limits })).report, /calls gave more than/);
  assert.match(
    (await ran(t, "await tools.s__large()", { shop, limits: { memoryBytes: 2 << 20 } })).report,
    /bytes of memory/,
  );
});

test("types that make their parser backtrack cost only their script", async (t) => {
  const code = `let x: number = ${"(a = ".repeat(40)}1${") => 1".repeat(40)}`;
  assert.match((await ran(t, code)).report, /^The script failed\./);
});

test("one script sees nothing of another", async (t) => {
  const code = codeMode();
  await ran(t, "globalThis.left = 1; Array.prototype.join = () => 'mine'", { code });
  assert.equal((await ran(t, "return [typeof left, 2].join()", { code })).report, "undefined,2");
});

test("a wasm that cannot be loaded fails the run, which can be resumed", async (t) => {
  const { agent, again, sent } = await scriptFor(t, "return tools.s__write()", {
    limits: { wasm: `${DEAD}/code.wasm` },
  });
  await failure(agent.invoke("Go.", on), "internal", /sandbox's wasm could not be loaded/);
  assert.equal(reportOf(await again({ code: codeMode() }).resume({}, on)), "write {}");
  assert.deepEqual(sent(), ["write {}"]);
});
