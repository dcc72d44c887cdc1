import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { test } from "node:test";
import { allowPages, DEAD, serve } from "../support/common.mjs";
import { protectedServer } from "../support/fake-provider.mjs";
import { fakeServer } from "../support/fake-server.mjs";
import { officialServer, startEverything } from "../support/programs.mjs";
import { examplesFor, userWith } from "./user.mjs";

const PAGE = "http://localhost:5173";
const outcomes = ({ servers }) =>
  Object.fromEntries(servers.map(({ name, steps }) => [name, steps.map(({ status }) => status).join(" ")]));
const tool = (name, description, inputSchema = { type: "object" }) => ({ name, description, inputSchema });

test("sound servers of every transport pass each step", async (t) => {
  const { orders, notes } = (await examplesFor(t)).mcpServers;
  const memory = { command: process.execPath, args: [officialServer("memory")] };
  const user = userWith(t, { mcpServers: { orders, notes, memory, old: { url: await startEverything(t, "sse") } } });
  const { code, stdout } = await user.run("doctor", "--origin", `${PAGE}/app`);
  assert.equal(code, 0, stdout);
  assert.match(
    stdout,
    /^orders\n {2}✓ reach +\d+ ms .*\n {2}✓ negotiate +\d+ ms {2}MCP 2026-07-28 over http, orders 1\.0\.0\n/,
  );
  assert.match(stdout, /over stdio.*\n.*\n.*\n {2}- cors +a page cannot start a process/);
  assert.match(stdout, /over sse.*\n.*\n.*\n {2}✓ cors/);
  assert.match(stdout, /Checked 4 servers and \d+ tools: no problems\.\n$/);
  assert.deepEqual(readdirSync(user.home), []);
});

test("each failure is put at its step, with something to try", async (t) => {
  const mcpServers = {
    dead: { url: DEAD, required: true },
    missing: { command: "waypost-no-such-program" },
    page: { url: await serve(t, (_, response) => response.writeHead(200, { "content-type": "text/html" }).end("<p>")) },
    locked: { url: (await protectedServer(t)).url },
    listless: { url: (await fakeServer(t, { on: (x) => x.method === "tools/list" && x.error(-32603, "no") })).url },
  };
  const report = await userWith(t, { mcpServers }).json("doctor");
  assert.deepEqual([report.code, report.ok], [3, false]);
  assert.deepEqual(outcomes(report), {
    dead: "failed skipped skipped skipped",
    missing: "failed skipped skipped skipped",
    page: "ok failed skipped skipped",
    locked: "ok skipped failed skipped",
    listless: "ok ok ok failed",
  });
  const steps = report.servers.flatMap(({ steps }) => steps);
  const hints = steps.flatMap(({ error }) => error?.hint ?? []);
  assert.equal(hints[3], "Log in with: waypost login locked");
  for (const hint of hints) assert.match(hint, /^(?!.*(hub\.|browser|`data`)).{20}/);
  assert.doesNotMatch(JSON.stringify(steps), /undefined/);
});

test("each CORS fault is named, with the headers that mend it", async (t) => {
  const changing = (header, value) => (request, response) => {
    const set = response.setHeader.bind(response);
    response.setHeader = (name, given) => set(name, name === `access-control-${header}` ? value : given);
    return allowPages(request, response);
  };
  const mirrored = tool("find", "Finds a thing by its region.", {
    type: "object",
    properties: { region: { type: "string", "x-mcp-header": "Region" } },
  });
  const modern = "content-type, mcp-method, mcp-name, mcp-protocol-version";
  const servers = {
    none: await fakeServer(t, { cors: () => false }),
    other: await fakeServer(t, { cors: changing("allow-origin", "https://other.example.com") }),
    forbids: await fakeServer(t, {
      cors: (request, response) => request.headers.origin && response.writeHead(403).end(),
    }),
    keyed: await fakeServer(t, { cors: changing("allow-headers", modern), tools: [mirrored] }),
    session: await fakeServer(t, { version: "2025-11-25", cors: changing("expose-headers", "etag") }),
    challenge: await protectedServer(t, { cors: changing("expose-headers", "etag") }),
    fine: await fakeServer(t, {
      version: "2025-11-25",
      cors: changing("allow-headers", "Content-Type, MCP-Protocol-Version, Mcp-Session-Id"),
    }),
  };
  const mcpServers = Object.fromEntries(Object.entries(servers).map(([name, { url }]) => [name, { url }]));
  mcpServers.keyed.headers = { "X-API-Key": "a-long-secret" };
  const report = await userWith(t, { mcpServers }).json("doctor", "--origin", PAGE);
  const faults = report.servers.map(({ steps }) => steps[4].error?.data);
  assert.deepEqual(
    faults.map((fault) => fault && [fault.problem, ...fault.headers].join(" ")),
    [
      "no_cors",
      "no_cors",
      "origin_refused",
      "header_refused mcp-param-region x-api-key",
      "header_not_exposed mcp-session-id",
      "header_not_exposed www-authenticate",
      undefined,
    ],
  );
  assert.match(faults[3].fix["Access-Control-Allow-Headers"], /mcp-param-region, x-api-key$/);
  assert.doesNotMatch(JSON.stringify(report), /a-long-secret/);
  assert.equal(servers.fine.sessions.size, 0);
  assert.ok(servers.fine.seen.every(({ headers }) => !/waypost/.test(Object.keys(headers))));
});

test("conflicts, descriptions and schemas", async (t) => {
  const lookup = "Looks up a customer by name or email and returns their address, phone number and open orders";
  const object = (properties) => ({ type: "object", properties });
  const one = await fakeServer(t, {
    tools: [
      tool("search", "Searches the manuals by keyword."),
      tool("bare"),
      tool("getUser", "Gets the user."),
      tool("天气", "查询城市的天气"),
      tool("find", lookup),
      tool("remote", "Has a part that lies elsewhere.", object({ a: { $ref: "other.json" } })),
      tool("odd", "Takes an argument with a strange name.", object({ "a[]": { type: "string" } })),
      tool("union", "Takes one of two shapes.", { type: "object", anyOf: [object({ a: {} }), object({ b: {} })] }),
      tool("list", "Takes any number of tags.", object({ tags: { type: "array" } })),
    ],
  });
  const two = await fakeServer(t, {
    tools: [tool("search", "Finds tickets that are open."), tool("lookup", `${lookup} too`)],
  });
  const user = userWith(t, { mcpServers: { one: { url: one.url, prefix: "" }, two: { url: two.url, prefix: "" } } });
  const { code, findings } = await user.json("doctor");
  assert.equal(code, 1);
  assert.deepEqual(findings.map(({ severity, kind, tools }) => `${severity} ${kind} ${tools}`).sort(), [
    "error name_conflict search",
    "error unusable_schema odd",
    "error unusable_schema remote",
    "warning similar_descriptions find,lookup",
    "warning unportable_schema list",
    "warning unportable_schema union",
    "warning weak_description bare",
    "warning weak_description getUser",
  ]);
  assert.match((await user.run("doctor")).stdout, /✗ .*"odd": Anthropic refuses an argument named "a\[\]"\n {4}→ Mend/);
  assert.deepEqual([one.ran, two.ran], [[], []]);
});

test("among 10,000 tools from one template, the twins are found", async (t) => {
  const describe = (n) =>
    `Gets the field f${n % 100} of the table t${Math.floor(n / 100)} from the main database by key`;
  const tools = Array.from({ length: 10_000 }, (_, n) => tool(`t${n}`, describe(n)));
  const { url } = await fakeServer(t, { tools: [...tools, tool("twin", `${describe(4321)} quickly`)] });
  const report = await userWith(t).json("doctor", url);
  assert.deepEqual([report.code, report.tools], [0, 10_001]);
  assert.deepEqual(
    report.findings.map(({ tools }) => tools),
    [["t4321", "twin"]],
  );
});
