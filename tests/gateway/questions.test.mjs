// A server's questions and the config's approvals reach the caller who made the call, and nobody else.

import assert from "node:assert/strict";
import { test } from "node:test";
import { memoryStore } from "waypost";
import { connected, never, textOf, until, warningsOf } from "../support/common.mjs";
import { formOf, samplingOf } from "../support/dual-era.mjs";
import { file } from "../support/programs.mjs";
import {
  ACCEPT,
  acrossEras,
  bearer,
  byName,
  clientFor,
  ERAS,
  gatewayFor,
  LEGACY,
  MODERN,
  modern,
  reading,
  served,
  text,
} from "./support.mjs";

const NAME = { name: { type: "string" } };
const answering =
  (name) =>
  ({ message }) => ({ action: "accept", content: { name: `${name} to ${message}` } });
const sampled = (words) => ({ role: "assistant", model: "m", content: { type: "text", text: words } });

const TOOLS = {
  ask: {
    run: async ({ about = "it" }, { ask }) =>
      text((await ask({ who: formOf(about, NAME) }, "s1")).who.content?.name ?? "declined"),
  },
  both: {
    async run(_, { ask }) {
      const { who, poem } = await ask({ who: formOf("both", NAME), poem: samplingOf("Rhyme.") });
      return text(`${who.content.name}, ${poem.content.text}`);
    },
  },
  pay: {
    inputSchema: { type: "object", properties: { amount: { type: "number" } } },
    run: ({ amount }) => text(`paid ${amount}`),
  },
};

acrossEras((era, upstreamEra, title) => {
  test(`${title}: twenty callers at once are each asked their own question, and the app none`, async (t) => {
    const connect = {
      onElicit: () => assert.fail("the app was asked"),
      onSample: () => assert.fail("the app was asked"),
    };
    const { url, hub } = await gatewayFor(t, upstreamEra, { tools: TOOLS }, { connect });
    const all = Promise.withResolvers();
    let asked = 0;
    async function caller(_, n) {
      async function elicit(params) {
        if (++asked === 20) all.resolve();
        await all.promise;
        return answering(`c${n}`)(params);
      }
      const client = await clientFor(t, url, era, { elicit, sample: () => sampled(`poem ${n}`) });
      assert.equal(textOf(await client.call("s__ask", { about: `q${n}` })), `c${n} to q${n}`);
      assert.equal(textOf(await client.call("s__both")), `c${n} to both, poem ${n}`);
    }
    await Promise.all(Array.from({ length: 20 }, caller));
    assert.deepEqual(warningsOf(hub), []);
  });

  test(`${title}: a prompt and a resource can ask too, and a caller who cannot be asked gets an error`, async (t) => {
    const asked = async (ask) => (await ask({ who: formOf("it", NAME) })).who.content.name;
    const prompts = {
      p: {
        run: async (_, { ask }) => ({
          messages: [{ role: "user", content: { type: "text", text: await asked(ask) } }],
        }),
      },
    };
    const resources = { "x://r": { run: async (_, { ask }) => ({ text: await asked(ask) }) } };
    const { url } = await gatewayFor(t, upstreamEra, { tools: TOOLS, prompts, resources });
    const client = await clientFor(t, url, era, { elicit: answering("ann") });
    assert.equal((await client.getPrompt({ name: "s__p" })).messages[0].content.text, "ann to it");
    assert.equal((await client.readResource({ uri: "x://r" })).contents[0].text, "ann to it");
    await assert.rejects((await clientFor(t, url, era)).call("s__ask"), /capability is missing|refused/);
  });

  test(`${title}: a call waits for approval, then for the server's question, and runs once`, async (t) => {
    const server = {
      tools: { ask: { approval: "always" }, pay: { approval: { when: { path: "amount", above: 100 } } } },
    };
    const { url, upstream } = await gatewayFor(t, upstreamEra, { tools: TOOLS }, { server });
    const [seen, actions] = [[], ["decline", "cancel", "accept", "accept", "accept"]];
    function elicit({ message }) {
      seen.push(message);
      return { action: actions.shift(), content: message === "it" ? { name: "Ann" } : {} };
    }
    const client = await clientFor(t, url, era, { elicit });
    for (const _ of [1, 2]) assert.match(textOf(await client.call("s__pay", { amount: 500 })), /^approval_refused/);
    assert.match(
      textOf(await (await clientFor(t, url, era)).call("s__pay", { amount: 500 })),
      /^approval_required.*cannot be asked/,
    );
    assert.match(textOf(await client.call("s__pay", { amount: "all" })), /^invalid_arguments/);
    assert.deepEqual(upstream.ran, []);
    for (const amount of [5, 500]) assert.equal(textOf(await client.call("s__pay", { amount })), `paid ${amount}`);
    assert.deepEqual(upstream.ran, ["pay", "pay"]);
    assert.equal(textOf(await client.call("s__ask")), "Ann");
    assert.deepEqual(seen.slice(2), [
      'Allow this call of "s__pay"?\n\n{"amount":500}',
      'Allow this call of "s__ask"?\n\n{}',
      "it",
    ]);
  });
});

/** A gateway whose `pay` needs approval, and a 2026 caller's hand on each round. */
async function paying(t, era = MODERN, options = {}) {
  const gateway = await gatewayFor(
    t,
    era,
    { tools: TOOLS },
    { server: { tools: { pay: { approval: "always" } } }, authenticate: byName, ...options },
  );
  const round = (params, user = "ann", url = gateway.url) =>
    modern(url, "tools/call", { name: "s__pay", arguments: { amount: 5 }, ...params }, { headers: bearer(user) });
  const begin = async (params) => ({
    requestState: (await round(params)).result.requestState,
    inputResponses: { approval: ACCEPT },
    ...params,
  });
  return { ...gateway, round, begin };
}

test("a state is good for one user, one call and ten minutes, and only as it was signed", async (t) => {
  const { round, begin, upstream } = await paying(t);
  const approved = await begin();
  const [claims, signature] = approved.requestState.split(".");
  const later = Buffer.from(
    Buffer.from(claims, "base64url")
      .toString()
      .replace(/"expiresAt":1/, '"expiresAt":2'),
  ).toString("base64url");
  for (const refused of [
    round(approved, "bob"),
    round({ ...approved, arguments: { amount: 5000 } }),
    round({ ...approved, name: "s__ask" }),
    ...[`${later}.${signature}`, `${claims}.`, claims, "", 7].map((requestState) =>
      round({ ...approved, requestState }),
    ),
  ]) {
    assert.equal((await refused).error?.code, -32602);
  }
  const unasked = await round({ inputResponses: approved.inputResponses });
  assert.equal(unasked.result.resultType, "input_required");
  t.mock.timers.enable({ apis: ["Date"], now: Date.now() + 601_000 });
  assert.match((await round(approved)).error.message, /has expired/);
  assert.deepEqual(upstream.ran, []);
});

test("an approval is used once, though it is sent at once to two gateways on one store", async (t) => {
  const store = memoryStore();
  const { round, begin, upstream, url } = await paying(t, MODERN, { connect: { store } });
  const hub = await connected(t, { mcpServers: { s: { ...upstream.config, approval: "always" } } }, { store });
  const other = await served(t, { hub, authenticate: byName });
  const approved = await begin();
  const outcomes = await Promise.all([url, other.url, url, other.url].map((each) => round(approved, "ann", each)));
  assert.deepEqual(outcomes.map(({ result, error }) => (result ? textOf(result) : error.code)).sort(), [
    -32602,
    -32602,
    -32602,
    "paid 5",
  ]);
  assert.equal(textOf((await round(await begin(), "ann", other.url)).result), "paid 5");

  const declined = await begin();
  assert.equal(
    (await round({ ...declined, inputResponses: { approval: { action: "decline" } } })).result.isError,
    true,
  );
  assert.match((await round(declined)).error.message, /has been used/);
  assert.deepEqual(upstream.ran, ["pay", "pay"]);

  t.mock.timers.enable({ apis: ["Date"], now: Date.now() + 2 * 3_600_000 });
  await round(await begin());
  assert.equal((await store.list("user/ann/gateway/used/")).length, 1);
});

test("a store that fails lets no approval through", async (t) => {
  const store = memoryStore();
  const { round, begin, upstream } = await paying(t, MODERN, { connect: { store, storeCatalogs: false } });
  const approved = await begin();
  t.mock.method(store, "commit", () => Promise.reject(new Error("disk /var/secret is full")));
  assert.equal((await round(approved)).error.message, "the gateway failed");
  assert.deepEqual(upstream.ran, []);
});

for (const era of ERAS) {
  test(`the answer to a ${era} server's question about a write counts once`, async (t) => {
    const { round, upstream } = await paying(t, era);
    const call = { name: "s__ask", arguments: {} };
    const first = (await round(call)).result;
    const unanswered = (await round({ ...call, requestState: first.requestState })).result;
    assert.deepEqual(unanswered.inputRequests, first.inputRequests);
    const inputResponses = { [Object.keys(first.inputRequests)[0]]: { action: "accept", content: { name: "Ann" } } };
    const retry = { ...call, requestState: unanswered.requestState, inputResponses };
    assert.equal((await round(retry, "bob")).error.code, -32602);
    assert.equal(textOf((await round(retry)).result), "Ann");
    assert.match((await round(retry)).error.message, /may have run/);
    assert.equal(upstream.ran.length, era === LEGACY ? 1 : 3);
  });
}

test("a call that waits for a 2026 caller is cancelled when the gateway closes", async (t) => {
  const { round, upstream, gateway } = await paying(t, LEGACY);
  await round({ name: "s__ask" });
  await gateway.close();
  await until(() => upstream.cancelled.length > 0);
});

test("a caller's roots reach a server, unless the app has its own", async (t) => {
  const tools = {
    where: reading(async (_, { ask }) => text((await ask({ r: { method: "roots/list" } })).r.roots[0].uri)),
  };
  const roots = () => ({ roots: [{ uri: "file:///callers" }] });
  const open = await gatewayFor(t, MODERN, { tools });
  assert.equal(textOf(await (await clientFor(t, open.url, MODERN, { roots })).call("s__where")), "file:///callers");
  const { url } = await gatewayFor(t, MODERN, { tools }, { connect: { roots: [{ uri: "file:///apps" }] } });
  assert.equal(textOf(await (await clientFor(t, url, MODERN, { roots })).call("s__where")), "file:///apps");
  const pushed = await modern(url, "tools/call", { name: "s__where", inputResponses: { r: roots() } });
  assert.equal(textOf(pushed.result), "file:///apps");
});

test("on a channel that all calls share, a question that could be either of two callers' goes to neither", async (t) => {
  const everything = {
    command: process.execPath,
    args: [file("node_modules/@modelcontextprotocol/server-everything/dist/index.js")],
  };
  const hub = await connected(t, { mcpServers: { s: everything } });
  const [{ url }, asked] = [await served(t, { hub }), []];
  const callerOf = (name) =>
    clientFor(t, url, LEGACY, { sample: () => asked.push(name) && sampled(`from ${name}`), elicit: never });
  const [ann, bob] = [await callerOf("ann"), await callerOf("bob")];
  const sample = (client) => client.call("s__trigger-sampling-request", { prompt: "Hello" });
  assert.match(textOf(await sample(ann)), /from ann/);
  const underWay = Promise.withResolvers();
  bob
    .call("s__trigger-long-running-operation", { duration: 600, steps: 6000 }, { onprogress: underWay.resolve })
    .catch(() => {});
  await underWay.promise;
  assert.equal((await sample(ann)).isError, true);
  assert.match(warningsOf(hub).join(), /does not say which caller's call it is about/);
  assert.match(textOf(await sample(bob)), /from bob/);
  assert.deepEqual(asked, ["ann", "bob"]);
});
