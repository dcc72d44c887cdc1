import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { sqliteStore } from "waypost/node";
import { storeContract } from "waypost/testing";
import { startExamples } from "../../examples/servers/index.mjs";
import { ESCAPES, LIMITS } from "../code/escapes.mjs";
import { DEAD, scratch, textOf } from "../support/common.mjs";
import { fakeServer, frame, text } from "../support/fake-server.mjs";
import { countThenNote, scriptedModel } from "../support/model.mjs";
import { startEverything } from "../support/programs.mjs";
import { firefox, RUNTIMES } from "../support/runtimes.mjs";
import * as here from "./scenarios.mjs";

const one = (server) => ({ mcpServers: { s: server } });
const OWN_STORE = {
  node: () => here.contract(() => sqliteStore(join(scratch(), "store.db"))),
  workerd: (run) => run("durableContract"),
  chromium: (run) => run("indexedDbContract"),
  firefox: (run) => run("indexedDbContract"),
};

for (const [runtime, start] of Object.entries({ ...RUNTIMES, firefox })) {
  test(runtime, async (t) => {
    const [run, isBrowser] = [await start(t), ["chromium", "firefox"].includes(runtime)];

    await t.test("an agent that the app has programmed runs on the fakes", async () => {
      const writes = [
        { n: 1, by: "Ann" },
        { text: "Fair.", n: 2, by: "Ann" },
      ];
      assert.deepEqual(await run("programmed"), { text: "For Ann.", writes, seen: true });
    });

    await t.test("a script that passes a limit costs only its own call", async () => {
      for (const [limits, wantsTime] of [
        [{ ...LIMITS, timeoutMs: 100 }, true],
        [LIMITS, false],
      ]) {
        const chosen = ESCAPES.filter(([, expected]) => expected.startsWith("computed") === wantsTime);
        const reports = await run("scripts", { scripts: chosen.map(([code]) => code), limits });
        for (const [index, [code, expected]] of chosen.entries()) {
          assert.match(reports[index], new RegExp(`^The script failed.*(${expected})`), code);
        }
      }
      const typed = "const row: { id: bigint } = await tools.s__read({ id: 2n ** 64n }); return row.id + 1n";
      assert.deepEqual(await run("scripts", { scripts: [typed] }), ["18446744073709551617"]);
    });

    await t.test("an agent counts the orders, then writes it to a note", async (t) => {
      const folder = scratch();
      const [examples, model] = [await startExamples(folder), await scriptedModel(t, countThenNote)];
      t.after(examples.close);
      const prompt = "Count the orders, then write it to a note.";
      const { events } = await run("agent", { config: { ...examples.config, model: model.config }, prompt });
      const of = (type) => events.filter((event) => event.type === type);
      assert.equal(readFileSync(join(folder, "notes/today.md"), "utf8"), "7 orders\n");
      assert.deepEqual(
        of("tool_end").map(({ tool }) => tool),
        ["orders__count", "notes__append"],
      );
      assert.deepEqual(
        of("token").map(({ text }) => text),
        ["I", " noted", " 7", " orders."],
      );
      const { type, status, text, usage } = events.at(-1);
      assert.deepEqual(
        [type, status, text, usage],
        ["end", "done", "I noted 7 orders.", { inputTokens: 30, outputTokens: 6 }],
      );
      const offered = model.requests[0].tools.map((tool) => tool.function.name);
      assert.deepEqual(offered, ["orders__count", "orders__search", "notes__append", "notes__search", "read_result"]);
    });

    for (const transport of ["streamableHttp", "sse"]) {
      await t.test(`server-everything is listed and called over ${transport}`, async (t) => {
        const config = one({ url: await startEverything(t, transport) });
        const { names, result } = await run("call", { config, tool: "s__get-sum", args: { a: 2, b: 3 } });
        assert.ok(names.includes("s__echo"));
        assert.equal(textOf(result), "The sum of 2 and 3 is 5.");
        const onElicit = { action: "accept", content: { name: "Zed" } };
        const asked = await run("call", { config, tool: "s__trigger-elicitation-request", onElicit });
        assert.match(textOf(asked.result), /Zed/);
      });
    }

    await t.test("a gateway asks for approval, and streams a call's progress", async (t) => {
      function on(x) {
        if (!x.tool) return;
        const progress = {
          method: "notifications/progress",
          params: { progressToken: x.params._meta.progressToken, progress: 1 },
        };
        return x.stream().end(frame(progress) + frame({ id: x.id, result: text("written") }));
      }
      const server = await fakeServer(t, { on });
      const config = one({ url: server.url, approval: "writes" });
      const { result, asked, reports } = await run("throughGateway", { config, tool: "g__s__write" });
      assert.deepEqual(
        [textOf(result), asked, reports],
        ["written", ['Allow this call of "s__write"?\n\n{}'], [{ progress: 1 }]],
      );
    });

    await t.test("a large result, with characters of every width, arrives whole", async (t) => {
      const said = Array.from({ length: 60_000 }, (_, index) => `${index} é天🦀"\n`).join("");
      const server = await fakeServer(t, { on: (x) => x.tool && x.result(text(x.params.arguments.said)) });
      const { result } = await run("call", { config: one({ url: server.url }), tool: "s__read", args: { said } });
      assert.ok(textOf(result) === said);
    });

    await t.test("a reply that just fills a buffer is whole, and one that is cut short is lost", async (t) => {
      function on(x) {
        if (!x.tool) return;
        const { bytes, isCut } = x.params.arguments;
        const body = JSON.stringify({ jsonrpc: "2.0", id: x.id, result: text("whole") }).padStart(bytes);
        x.response.writeHead(200, { "content-type": "application/json" });
        if (isCut) x.response.write(body.slice(0, -9), () => x.response.destroy());
        else x.response.end(body);
        return true;
      }
      const config = one({ url: (await fakeServer(t, { on })).url });
      for (const bytes of [4095, 4096, 4097, 36_864, 300_000]) {
        const said = async (isCut) => (await run("call", { config, tool: "s__write", args: { bytes, isCut } })).result;
        assert.equal(textOf(await said(false)), "whole");
        const { code, cause } = await said(true);
        assert.equal(code, "outcome_unknown");
        // A browser may report the loss before it has shown the headers.
        assert.match(cause.code, isBrowser ? /connection_lost|unreachable/ : /connection_lost/);
      }
    });

    await t.test("a bad URL, a dead server and an unknown tool are each named", async (t) => {
      const bad = await run("call", { config: one({ url: "example.com/mcp" }) });
      assert.deepEqual(
        [bad.isWaypostError, bad.code, bad.message],
        [true, "invalid_config", "mcpServers.s.url is not a valid URL"],
      );
      const config = { mcpServers: { dead: { url: DEAD }, s: { url: (await fakeServer(t)).url } } };
      const { names, status, result } = await run("call", { config, tool: "s__raed" });
      assert.deepEqual([names, status.s.state, status.dead.state], [["s__read", "s__write"], "ready", "down"]);
      assert.match(status.dead.error.message, /server "dead".*127\.0\.0\.1:2/);
      assert.equal(result.code, "unknown_tool");
      assert.match(result.message, /"s__raed"; the nearest names are "s__read"/);
      assert.equal((await run("call", { config: one({ url: DEAD, required: true }) })).code, "unreachable");
    });

    await t.test("a secret header does not follow a redirect to another origin", async (t) => {
      const target = await fakeServer(t);
      const first = await fakeServer(t, { on: (x) => x.http(307, "", { location: target.url }) });
      const { status } = await run("call", {
        config: one({ url: first.url, headers: { "X-Key": "secret" } }),
        tool: "s__read",
      });
      assert.equal(first.seen[0].headers["x-key"], "secret");
      assert.deepEqual(
        target.seen.filter(({ headers }) => headers["x-key"]),
        [],
      );
      if (isBrowser) assert.match(status.s.error.message, /browser does not show where/);
      else assert.equal(status.s.state, "ready");
    });

    await t.test("one hub serves 50 overlapping callers across an expired session", async (t) => {
      const server = await fakeServer(t, { version: "2025-11-25" });
      const call = (n) => run("sharedCall", { config: one({ url: server.url }), tool: "s__write", args: { n } });
      await call(0);
      server.sessions.clear();
      const numbers = [...Array(50).keys()];
      assert.deepEqual(
        await Promise.all(numbers.map(call)),
        numbers.map((n) => text(`write {"n":${n}}`)),
      );
      assert.deepEqual([server.ran.length, server.count("initialize")], [51, 2]);
    });

    await t.test("a paused thread moves to Node and from it", async (t) => {
      const server = await fakeServer(t);
      const config = one({ url: server.url });
      const there = await run("importAndFinish", { config, log: await here.pauseAndExport({ config }) });
      const back = await here.importAndFinish({ config, log: await run("pauseAndExport", { config }) });
      for (const { state } of [there, back]) assert.deepEqual(state.log, ['write {"n":1}', 'write {"n":2}', "yes"]);
      assert.equal(server.ran.length, 4);
    });

    await t.test("the memory store and the runtime's own keep the contract", async () => {
      const all = storeContract().map(({ name }) => name);
      assert.deepEqual(await run("memoryContract"), all);
      assert.deepEqual(await OWN_STORE[runtime](run), all);
    });

    if (runtime === "node") return;
    await t.test("a command server says that it needs Node", async () => {
      const { status } = await run("call", { config: one({ command: "npx" }), tool: "s__read" });
      assert.match(status.s.error.message, /needs Node/);
    });

    if (isBrowser) {
      await t.test("a preflight that refuses the 2026 headers leads to the handshake", async (t) => {
        const cors = (request, response) => {
          response.setHeader("access-control-allow-origin", "*");
          response.setHeader("access-control-expose-headers", "mcp-session-id");
          response.setHeader("access-control-allow-headers", "content-type, mcp-session-id, mcp-protocol-version");
          return request.method === "OPTIONS" && response.end();
        };
        const { url } = await fakeServer(t, { version: "2025-06-18", cors });
        const { status, result } = await run("call", { config: one({ url }), tool: "s__read" });
        assert.deepEqual([status.s.protocolVersion, textOf(result)], ["2025-06-18", "read {}"]);
      });
    } else {
      await t.test("a reply past a Worker's smaller cap is refused", async (t) => {
        const { url } = await fakeServer(t, { on: (x) => x.tool && x.result(text("x".repeat(13 << 20))) });
        const { result } = await run("call", { config: one({ url }), tool: "s__read" });
        assert.match(result.message, /limits.replyBytes \(12582912 bytes\)/);
      });
    }
  });
}
