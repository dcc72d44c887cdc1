// A gateway's `run_code`, from `createGateway` and in the Worker. It needs dist/worker.

import assert from "node:assert/strict";
import { test } from "node:test";
import { codeMode } from "waypost/code";
import { createGateway } from "waypost/gateway";
import {
  ACCEPT,
  bearer,
  byName,
  clientFor,
  ERAS,
  gatewayFor,
  MODERN,
  reading,
  text,
  upstreamFor,
} from "../gateway/support.mjs";
import { bundled } from "../support/bundled-worker.mjs";
import { connected, failure, textOf } from "../support/common.mjs";
import { clientOf, issuerFor, refused, TOKEN, workerFor } from "../support/worker.mjs";

function offers() {
  const sent = [];
  const writing = (name) => ({ run: ({ n }) => sent.push(`${name} ${n}`) && text("ok") });
  const tools = {
    rows: reading(() => text("[1,2]")),
    note: writing("note"),
    pay: writing("pay"),
    secret: reading(() => text("secret")),
  };
  return { sent, tools };
}

const POLICY = { tools: { pay: { approval: "always" } } };
const PAYING =
  "for (const n of await tools.s__rows()) { await tools.s__note({ n }); await tools.s__pay({ n }); } return 'paid'";
const run = async (client, code) => textOf(await client.call("run_code", { code }));

for (const era of ERAS) {
  test(`a ${era} client finds signatures, runs a script, and is asked in its middle`, async (t) => {
    const [{ sent, tools }, questions] = [offers(), []];
    const { url } = await gatewayFor(
      t,
      MODERN,
      { tools },
      { code: true, server: POLICY, connect: { code: codeMode() } },
    );
    const client = await clientFor(t, url, era, { elicit: ({ message }) => questions.push(message) && ACCEPT });
    assert.deepEqual(await client.names(), ["search_tools", "run_code"]);
    assert.match(
      textOf(await client.call("search_tools", { queries: ["pay", "rows"] })),
      /s__pay\(args.*\ns__rows\(args/,
    );
    assert.equal(await run(client, PAYING), "paid");
    assert.deepEqual([sent, questions.length], [["note 1", "pay 1", "note 2", "pay 2"], 2]);

    const failed = await (await clientFor(t, url, era)).call("run_code", { code: PAYING });
    assert.deepEqual([failed.isError, sent.slice(4)], [true, ["note 1"]]);
    assert.match(textOf(failed), /cannot ask the user.*\n- s__note \{"n":1\} took effect/s);
  });
}

test("a script has only the tools of its route that its caller may call, and only their approvals", async (t) => {
  const { sent, tools } = offers();
  const authorize = ({ user, tool, approved }) => user.id === "mia" || (tool !== "s__secret" && !approved);
  const config = { routing: { most: ["s__pay", "s__secret", "s__rows"] } };
  const options = {
    code: true,
    route: "most",
    authenticate: byName,
    authorize,
    config,
    server: POLICY,
    connect: { code: codeMode() },
  };
  const { url } = await gatewayFor(t, MODERN, { tools }, options);
  const as = (user) => clientFor(t, url, MODERN, { headers: bearer(user), elicit: () => ACCEPT });
  const [ann, mia] = [await as("ann"), await as("mia")];
  assert.match(await run(ann, "return tools.s__secret()"), /there is no tool "s__secret"/);
  assert.match(await run(ann, "return tools.s__pay({ n: 1 })"), /^forbidden/);
  assert.match(await run(mia, "return tools.s__note({ n: 1 })"), /there is no tool "s__note"/);
  assert.equal(await run(mia, "await tools.s__pay({ n: 2 }); return tools.s__secret()"), "secret");
  assert.deepEqual(sent, ["pay 2"]);
});

test("a gateway whose hub has no sandbox says so", async (t) => {
  const hub = await connected(t, { mcpServers: {} });
  await failure(() => createGateway({ hub, code: true }), "invalid_config", /code is true, but/);
  await failure(() => createGateway({ hub, code: codeMode() }), "invalid_config", /must be true or false/);
  const { api } = await workerFor(t, { mcpServers: {}, worker: { gateway: { code: true } } });
  await refused(api("tools"), 500, "invalid_config", /worker.gateway.code is true, but/);
});

test("in the Worker, its rules bind a script, and nobody can run one round the gateway", async (t) => {
  const [{ sent, tools }, { jwt, sign }] = [offers(), await issuerFor(t)];
  const config = {
    mcpServers: { s: { ...(await upstreamFor(t, MODERN, { tools })).config, ...POLICY } },
    routing: { open: ["s__rows", "s__note", "s__pay"] },
    worker: {
      jwt,
      gateway: { code: true },
      access: [{ actions: ["call", "approve"], routes: ["open"] }, { actions: ["run", "read", "import"] }],
    },
  };
  const { origin } = await workerFor(
    t,
    config,
    { WAYPOST_TOKEN: TOKEN },
    { more: await bundled("tests/code/worker.mjs") },
  );
  const token = await sign({ sub: "ann" });
  const client = await clientFor(t, `${origin}/mcp`, MODERN, { headers: bearer(token), elicit: () => ACCEPT });
  assert.equal(await run(client, PAYING), "paid");
  assert.match(await run(client, "return tools.s__secret()"), /there is no tool "s__secret"/);
  assert.deepEqual(sent, ["note 1", "pay 1", "note 2", "pay 2"]);

  const { api } = clientOf(origin, token);
  const input = { code: "return tools.s__secret()" };
  await refused(api("threads/mine/runs", { graph: "run_code", input }), 403, "forbidden");
});
