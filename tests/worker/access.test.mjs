// Who may do what.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { on } from "../support/agent.mjs";
import { failure, until } from "../support/common.mjs";
import { file } from "../support/programs.mjs";
import { serviceFor } from "../support/service.mjs";
import { clientOf, issuerFor, refused } from "../support/worker.mjs";
import { ANN, appFor, calling, MIA } from "./app-support.mjs";

const { paths } = JSON.parse(readFileSync(file("www/openapi.json")));
const BODIES = {
  run: { input: calling("s__read") },
  chat: { id: "t", messages: [{ id: "1", role: "user", parts: [{ type: "text", text: calling("s__read") }] }] },
  agUi: { threadId: "t", runId: "1", messages: [{ id: "1", role: "user", content: calling("s__read") }] },
};

function* everyRoute() {
  const names = { thread: "t", server: "s", tool: "s__write", prompt: "p", graph: "support" };
  for (const [path, operations] of Object.entries(paths)) {
    for (const [method, { operationId }] of Object.entries(operations)) {
      const route = `${method.toUpperCase()} ${path.slice(1).replace(/{(\w+)}/g, (_, name) => names[name])}`;
      yield [route, ["post", "put"].includes(method) ? (BODIES[operationId] ?? {}) : undefined];
    }
  }
}

async function withRules(t, access, config = {}) {
  const { jwt, sign } = await issuerFor(t);
  const service = await serviceFor(t, { config: { ...config, worker: { jwt, ...(access && { access }) } } });
  return { ...service, as: async (claims) => clientOf(service.origin, await sign({ sub: "ann", ...claims })) };
}

const REFUSING = {
  "an authorize that says no": { vars: { AUTHORIZE: "none" } },
  "an authorize that throws": { vars: { AUTHORIZE: "throws" } },
  "an authorize that gives something other than true": { vars: { AUTHORIZE: "truthy" } },
  "rules that allow nothing": { access: [] },
};

for (const [name, { vars, ...rules }] of Object.entries(REFUSING)) {
  test(`every route of the OpenAPI document, and the relay, is closed by ${name}`, async (t) => {
    const origins = ["https://app.example"];
    const { as, webhook, server, origin } = await appFor(t, { vars, config: { worker: { ...rules, origins } } });
    const before = await webhook("ann", "support", "invoke", calling("refund", { amount: 500 }), on);
    for (const [route, body] of everyRoute()) {
      const response = await as(ANN).api(route, body);
      assert.deepEqual([route, response.status, (await response.json()).error?.code], [route, 403, "forbidden"]);
    }
    const headers = { origin: origins[0], "waypost-authorization": `Bearer ${JSON.stringify(ANN)}` };
    await refused(fetch(`${origin}/agent/relay?url=${server.url}`, { headers }), 403, "forbidden");
    assert.deepEqual([(await webhook("ann", undefined, "getState", on)).state, server.ran], [before.state, []]);
  });
}

test("no route opens another user's data without a rule, whatever authorize says", async (t) => {
  const { as, remote } = await appFor(t);
  await remote(ANN, "support").invoke(calling("refund", { amount: 500 }), on);
  for (const [route, body] of everyRoute()) await refused(as(MIA).api(`${route}?user=ann`, body), 403, "forbidden");
});

test("authenticate decides who gets in, and one that throws refuses", async (t) => {
  const { origin, as } = await appFor(t);
  await refused(fetch(`${origin}/agent/api/v1/threads`), 401, "unauthorized");
  await refused(clientOf(`${origin}/agent`, "not JSON").api("threads"), 401, "unauthorized");
  for (const user of [{}, { id: 7 }, "ann", true]) await refused(as(user).api("threads"), 401, "unauthorized");
});

test("authorize is told what is asked, and a user does not see what they may not use", async (t) => {
  const { remote, as, asked, server } = await appFor(t, { vars: { AUTHORIZE: "roles" } });
  const ann = remote(ANN, "support");
  assert.deepEqual(await ann.graphs(), ["support", "sdk", "fails", "flow"]);
  for (const tools of [await ann.hub.tools(), await ann.hub.searchTools("write read", { limit: 1 })]) {
    assert.deepEqual(
      tools.map(({ name }) => name),
      ["s__read"],
    );
  }
  await failure(ann.hub.call("s__write"), "forbidden");
  await failure(remote(ANN, "admin").invoke(calling("s__read")), "forbidden");
  await failure(remote(ANN, "admin").outline(), "forbidden");
  assert.doesNotMatch((await failure(remote(ANN, "admi").outline(), "unknown_graph")).message, /admin/);

  const { interrupts } = await ann.invoke(calling("refund", { amount: 500 }), on);
  const resume = { [interrupts[0].id]: { approved: true } };
  await asked();
  await failure(ann.resume(resume, on), "forbidden");
  assert.deepEqual(await asked(), [{ action: "run", graph: "support", interrupts, user: ANN, owner: ANN }]);
  const byAgUi = {
    threadId: "t",
    runId: "1",
    resume: [{ interruptId: interrupts[0].id, status: "resolved", payload: { approved: true } }],
  };
  await refused(as(ANN).api("ag-ui", byAgUi), 403, "forbidden");
  await failure(ann.resume({}, { ...on, by: "mia" }), "forbidden", /`by`/);
  assert.deepEqual(server.ran, []);
});

test("a manager approves for others, and nobody for themselves", async (t) => {
  const access = [
    { actions: ["run", "read"] },
    { claims: { role: "manager" }, actions: ["read", "approve"], threads: "others" },
  ];
  const { remote, server } = await appFor(t, { config: { worker: { access } } });
  for (const user of [ANN, MIA]) {
    const { interrupts } = await remote(user, "support").invoke(calling("refund", { amount: 500 }), on);
    for (const agent of [remote(user), remote(user, undefined, user.id)]) {
      await failure(agent.resume({ [interrupts[0].id]: { approved: true } }, on), "forbidden", /`approve`/);
    }
  }
  await failure(remote(ANN, undefined, "mia").listInterrupts(), "forbidden");
  const forAnn = remote(MIA, undefined, "ann");
  await failure(forAnn.invoke(calling("binding"), { ...on, discardPending: true }), "forbidden");
  await failure(forAnn.exportThread(on), "forbidden");
  await failure(forAnn.deleteThread(on), "forbidden");

  const [{ id, thread }] = await forAnn.listInterrupts();
  const approve = () => forAnn.resume({ [id]: { approved: true } }, { thread, idempotencyKey: "once" });
  for (const { text } of [await approve(), await approve()]) assert.match(text, /"for":"ann@example.com","user":"ann"/);
  assert.equal((await remote(ANN).audit(on)).find(({ type }) => type === "answer").user, "mia");
  assert.deepEqual([server.ran, await forAnn.listInterrupts()], [["write"], []]);
});

test("rules go by a JWT's role, scope and email, over graphs and routes", async (t) => {
  const access = [
    { claims: { "realm.roles": ["staff", "admin"] }, actions: "run", graphs: "staff-*" },
    { claims: { scope: "tools:read" }, actions: "call", routes: "safe" },
    { claims: { email: "*@example.com", "https://app.example/paid": true }, actions: ["run", "read"], graphs: "agent" },
  ];
  const config = { routing: { safe: ["s__read"] }, graphs: { "staff-desk": { agent: {} } } };
  const { as, json } = await withRules(t, access, config);
  const paid = { "https://app.example/paid": true };
  for (const [claims, graphs] of [
    [{ realm: { roles: ["guest", "staff"] } }, ["staff-desk"]],
    [{ realm: { roles: "staffer" } }, undefined],
    [{ email: "ann@example.com", ...paid }, ["agent"]],
    [{ email: "ann@example.com" }, undefined],
    [{ email: "ann@example.com.evil.example", ...paid }, undefined],
    [{ email: "ann@example.com", email_verified: false, ...paid }, undefined],
  ]) {
    const reply = await (await as(claims)).json("graphs");
    assert.deepEqual(reply.error?.code ?? reply, graphs ?? "forbidden", JSON.stringify(claims));
  }
  const scoped = await as({ scope: "openid tools:read" });
  assert.equal((await scoped.api("tools/s__read", {})).status, 200);
  for (const [tool, body] of [
    ["s__write", {}],
    ["s__wrote", {}],
    ["s__read", { approved: true }],
  ]) {
    await refused(scoped.api(`tools/${tool}`, body), 403, "forbidden");
  }
  await refused(scoped.api("servers/s/resources/read", { uri: "s://a" }), 403, "forbidden");
  assert.equal((await json("tools")).length, 2);
});

test("a rule that cannot be understood is an error", async (t) => {
  for (const [rule, message] of [
    [{ actions: ["run"], claim: { role: "admin" } }, /access\[0\]\.claim /],
    [{ actions: ["run"], claims: "admin" }, /access\[0\]\.claims /],
    [{ actions: ["run"], claims: { role: null } }, /null/],
    [{ actions: ["run"], claims: { realm: { roles: "admin" } } }, /claims\.realm /],
    [{ actions: ["run"], graphs: null }, /null/],
    [{ actions: ["write"] }, /actions\[0\]/],
    [{ actions: ["call"], routes: ["none"] }, /not in `routing`/],
    [{}, /actions/],
  ]) {
    const { api, close } = await withRules(t, [rule]);
    await refused(api("threads"), 500, "invalid_config", message);
    await close();
  }
});

test("the log warns of users with no rules", async (t) => {
  for (const access of [undefined, []]) {
    const { json, logged, close } = await withRules(t, access);
    await json("threads");
    await until(() => logged("request").length);
    assert.equal(
      logged("warning").some(({ message }) => message.includes("worker.access")),
      !access,
    );
    await close();
  }
});
