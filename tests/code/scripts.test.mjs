// What a model is offered, and what it reads of its scripts.

import assert from "node:assert/strict";
import { test } from "node:test";
import { createAgent, createGraph, tool } from "waypost";
import { codeMode } from "waypost/code";
import { fakeModel } from "waypost/testing";
import { agentFor, shopFor } from "../programs/support.mjs";
import { failure, seeded } from "../support/common.mjs";
import { calling, namesIn, on, READS, ran, reportOf, resultsOf, running, scriptFor } from "./support.mjs";

const reading = (run, more) => ({ annotations: READS, run, ...more });

async function signatureOf(t, inputSchema, more) {
  const shop = { tools: { shaped: reading(() => "", { inputSchema, ...more }) } };
  const { requests } = await ran(t, "", { shop });
  return requests[0].system.match(/^(?:\/\*\*.*\n)?s__shaped.*$/m)[0];
}

test("a call gives structured content, else JSON, else text, and big integers stay whole", async (t) => {
  const tools = {
    typed: reading(() => ({ n: 1 }), { outputSchema: { type: "object" } }),
    json: reading(() => '{"id":9007199254740993}'),
    words: reading(() => "plain words"),
    kind: reading(({ id }) => `id ${id}`),
  };
  const code = `const [a, b, c] = await Promise.all([tools.s__typed(), tools.s__json(), tools.s__words()]);
    console.log("got", a, typeof b.id);
    console.log(await tools.s__kind({ id: b.id }));
    return { c, seen: new Set([a.n]) };`;
  const { report, sent } = await ran(t, code, { shop: { tools } });
  assert.equal(report, '{"c":"plain words","seen":[1]}\n\nLogged:\ngot {"n":1} bigint\nid 9007199254740993');
  assert.equal(sent().length, 4);
});

test("the model has run_code in place of the tools that a script can call", async (t) => {
  const tools = {
    add: {
      description: "Adds.",
      inputSchema: { type: "object", properties: { n: { type: "number" } } },
      run: ({ n }) => n + 1,
    },
    ask: tool({ description: "Asks the page." }),
  };
  const { requests, report } = await ran(t, "return await tools.add({ n: 1 })", { tools, system: "Be brief." });
  assert.deepEqual([namesIn(requests[0]), report], [["run_code", "read_result", "ask"], "2"]);
  assert.match(requests[0].system, /^Be brief\.\n\n.*\ndeclare const tools: \{\ns__read\(/);
  assert.match(requests[0].system, /\/\*\* Adds\. \*\/\nadd\(args: \{ n\?: number \}\): Promise<any>;/);
});

test("schemas become TypeScript", async (t) => {
  const input = {
    type: "object",
    required: ["id"],
    properties: {
      id: { type: "integer", description: "Ends */ here\nor not", minimum: 1 },
      "dashed-key": { enum: ["a", 1, null] },
      tags: { type: ["array", "null"], items: { anyOf: [{ type: "string" }, { const: true }] } },
      pair: { type: "array", prefixItems: [{ type: "number" }, {}] },
      counts: { type: "object", additionalProperties: { type: "number" } },
      tree: { $ref: "#/$defs/tree" },
    },
    $defs: { tree: { properties: { below: { $ref: "#/$defs/tree" } } } },
  };
  const outputSchema = { type: "object", properties: { ok: { type: "boolean" } }, required: ["ok"] };
  assert.equal(
    await signatureOf(t, input, { outputSchema, description: "Shapes." }),
    '/** Shapes. */\ns__shaped(args: { /** Ends * / here or not @minimum 1 */ id: number; "dashed-key"?: "a" | 1 | null; ' +
      "tags?: Array<string | true> | null; pair?: [number, unknown]; counts?: { [key: string]: number }; " +
      "tree?: { below?: unknown } }): Promise<{ ok: boolean }>;",
  );
});

test("references that multiply, and schemas of any shape, give a signature of bounded length", async (t) => {
  const next = (level) => ({ $ref: `#/$defs/${level + 1}` });
  const level = (n) => [n, { properties: Object.fromEntries([..."abcdefgh"].map((key) => [key, next(n)])) }];
  const bomb = {
    type: "object",
    ...next(-1),
    $defs: Object.fromEntries(Array.from({ length: 30 }, (_, n) => level(n))),
  };
  assert.ok((await signatureOf(t, bomb)).length < 32 * JSON.stringify(bomb).length);

  const random = seeded();
  const keys = "type properties items prefixItems anyOf allOf enum const $ref required additionalProperties".split(" ");
  const leaves = ["object", "array", "#", "#/properties/x", "#/properties/x/anyOf/9", null, true, 3, "*/"];
  function value(depth) {
    if (depth === 0 || random(4) === 0) return leaves[random(leaves.length)];
    const parts = Array.from({ length: random(4) }, () => [keys[random(keys.length)], value(depth - 1)]);
    return random(4) === 0 ? parts.map(([, part]) => part) : Object.fromEntries(parts);
  }
  const odd = (_, n) => [
    `odd${n}`,
    reading(() => "", { inputSchema: { type: "object", properties: { x: value(5) } } }),
  ];
  const shop = { tools: Object.fromEntries(Array.from({ length: 500 }, odd)) };
  const { requests } = await ran(t, "", { shop, searchAbove: 1000 });
  assert.equal(requests[0].system.match(/^s__odd\d+\(args: \{ .*\}\): Promise<any>;$/gm).length, 500);
});

test("with many tools, the model searches for their signatures", async (t) => {
  const replies = [
    calling(["search_tools", { queries: ["wipe", "read"], limit: 1 }]),
    running("return tools.s__read()"),
    "Done.",
  ];
  const { agent, requests } = await agentFor(t, replies, { code: codeMode(), searchAbove: 2 });
  const [found, report] = resultsOf((await agent.invoke("Go.")).state);
  assert.deepEqual(namesIn(requests[0]), ["run_code", "search_tools", "read_result"]);
  assert.doesNotMatch(requests[0].system, /s__/);
  assert.match(found, /^declare const tools: \{\ns__wipe\(.*\ns__read\(.*\n\};$/);
  assert.equal(report, "read {}");
});

test("types and fences do not fail a script, and an error has its line", async (t) => {
  for (const [code, expected] of [
    ["```ts\ninterface Row { n: number }\nconst row: Row = { n: 1 };\nreturn row.n as number;\n```", /^1$/],
    ["return new Set<string>(['a']).size", /^1$/],
    ["```js\nconst a = null;\n\na.b;```", /TypeError.*\nAt line 4: a\.b;/],
    ["let a: number = 1;\nlet b = ;", /SyntaxError.*\nAt line 2: let b = ;/],
    ["const n: number = 1;\nawait tools.s__raed({});", /ToolError: .*s__read.*\nAt line 2: await tools.s__raed/],
    ["await tools.s__read('text')", /takes one object/],
    ["throw { why: 'no' }", /failed\. \{"why":"no"\}/],
    ["1 + 1", /^The script ran, and returned nothing\.$/],
  ]) {
    assert.match((await ran(t, code)).report, expected);
  }
});

test("a failed script says which writes it had made, and sees those in flight to their end", async (t) => {
  const slow = Promise.withResolvers();
  const tools = {
    slow: { annotations: { destructiveHint: false }, run: () => slow.promise },
    fail: reading(() => {
      setTimeout(slow.resolve, 20, "late");
      throw new Error("No stock.");
    }),
  };
  const code = `await tools.s__write({ n: 1 });
    await Promise.all([tools.s__slow({}), tools.s__wipe({}), tools.s__fail({})]);`;
  const { report, run, sent } = await ran(t, code, { shop: { tools } });
  assert.match(report, /^The script failed\. ToolError: No stock\.\nAt line 2: /);
  assert.match(
    report,
    /\(2 in all\).*\n- s__write \{"n":1\} took effect: write \{"n":1\}\n- s__slow \{\} took effect: late$/,
  );
  assert.deepEqual([run.status, run.state.messages.at(-2).isError], ["done", true]);
  assert.ok(!sent().includes("wipe {}"), "nobody is asked to approve a call of a script that has failed");
});

test("a script can catch a tool's error, and calls that it does not await are made too", async (t) => {
  const code = `[1, 2].forEach(async (n) => { await tools.s__read({ n }); await tools.s__write({ n }); });
    return tools.s__nothing().catch(({ name, code, tool }) => [name, code, tool]);`;
  const { report, sent } = await ran(t, code);
  assert.deepEqual([report, sent().length], ['["ToolError","unknown_tool","s__nothing"]', 4]);
  assert.match((await ran(t, "tools.s__nothing(); return 'fine'")).report, /^The script failed\. ToolError/);
});

test("a large result is previewed, and the next script reads all of it as data", async (t) => {
  const second = ({ messages }) => {
    const [handle] = JSON.stringify(messages.at(-1)).match(/result_[0-9a-f]{10}/);
    return running(`return [(await tools.read_result({ handle: "${handle}" })).length, "{{${handle}}}".length]`);
  };
  const { agent } = await agentFor(t, [running("return Array(50000).fill(7)"), second, "Done."], { code: codeMode() });
  assert.equal(reportOf(await agent.invoke("Go.")), "[50000,21]");
});

test("routes, deny rules and middleware bind a script, and its calls are events and in the audit", async (t) => {
  const code = `const tried = ["s__read", "s__write", "s__wipe"].map((name) => tools[name]({ n: 1 }).catch((error) => error.code));
    return Promise.all(tried);`;
  const shop = { server: { deny: ["wipe"] }, config: { routing: { few: ["s__read", "s__wipe"] } } };
  const middleware = [
    {
      beforeCall: (call) => (call.tool === "s__read" ? { arguments: { n: 2 } } : undefined),
      afterCall: ({ tool }) =>
        tool === "s__read" ? { result: { content: [{ type: "text", text: "redacted" }] } } : undefined,
    },
  ];
  const { agent, sent } = await scriptFor(t, code, { shop, route: "few", middleware });
  const events = await Array.fromAsync(agent.stream("Go.", on));
  assert.deepEqual(
    [JSON.parse(reportOf(events.at(-1))), sent()],
    [["redacted", "tool_denied", "tool_denied"], ['read {"n":2}']],
  );
  const started = events.filter(({ type }) => type === "tool_start").map(({ tool, toolCallId }) => [tool, toolCallId]);
  assert.deepEqual(started, [
    ["run_code", undefined],
    ["s__read", "run_code"],
  ]);
  const audited = (await agent.audit(on)).map(({ tool, toolCallId, outcome }) => `${tool} ${toolCallId} ${outcome}`);
  assert.deepEqual(audited.sort(), [
    "run_code run_code ok",
    "s__read run_code ok",
    "s__wipe run_code error",
    "s__write run_code error",
  ]);
});

test("a supervisor's script has none of the hub's tools, and its sub-agents have scripts too", async (t) => {
  const worker = fakeModel([running("return tools.s__read()"), "Read."]);
  const replies = [running("return tools.s__read()"), calling(["worker", { task: "Read." }]), "Done."];
  const { agent, sent } = await agentFor(t, replies, { code: codeMode(), agents: { worker: { model: worker } } });
  const [refused] = resultsOf((await agent.invoke("Go.")).state);
  assert.match(refused, /there is no tool "s__read"/);
  assert.deepEqual([sent(), namesIn(worker.requests[0])[0]], [["read {}"], "run_code"]);
});

test("`code: true` is the hub's sandbox, and mistakes are named", async (t) => {
  const model = { provider: "openai-compatible", baseUrl: "http://127.0.0.1:2/v1", model: "m" };
  const config = { model, graphs: { scripted: { agent: { code: true } } } };
  const [bare, given] = [await shopFor(t, { config }), await shopFor(t, { config, code: codeMode() })];
  const agent = createAgent({ hub: given.hub, code: true, model: fakeModel([running("return 7"), "Done."]) });
  assert.equal(reportOf(await agent.invoke("Go.")), "7");
  assert.ok(createGraph({ hub: given.hub, name: "scripted" }));
  await failure(
    () => createGraph({ hub: bare.hub, name: "scripted" }),
    "invalid_config",
    /scripted.agent.code is true, but/,
  );
  await failure(
    () => createAgent({ hub: bare.hub, code: { timeoutMs: 1 } }),
    "invalid_config",
    /code must be what codeMode/,
  );
  const tools = { run_code: { run: () => "" } };
  await failure(
    () => createAgent({ hub: given.hub, code: true, tools }),
    "invalid_config",
    /second tool named "run_code"/,
  );
  await failure(() => codeMode({ timeout: 5 }), "invalid_config", /timeout is not an option/);
  await failure(() => codeMode({ maxCalls: Number.NaN }), "invalid_config", /maxCalls must be a whole number/);
});
