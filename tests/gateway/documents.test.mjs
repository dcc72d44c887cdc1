// Prompts, resources and completion over several servers, and word of their changes.

import assert from "node:assert/strict";
import { test } from "node:test";
import { connected, DEAD, eventsOf, until } from "../support/common.mjs";
import {
  acrossEras,
  bearer,
  byName,
  clientFor,
  ERAS,
  gatewayFor,
  LEGACY,
  MODERN,
  modern,
  served,
  upstreamFor,
} from "./support.mjs";

function offersOf(name) {
  const says = (more = "") => ({ text: `${name}${more}` });
  return {
    prompts: {
      greet: { run: ({ who }) => ({ messages: [{ role: "user", content: { type: "text", ...says(` ${who}`) } }] }) },
    },
    resources: {
      [`${name}://own`]: { name: "Own", run: () => says() },
      "file:///readme": { name: "Readme", run: () => says() },
    },
    templates: { [`db://${name}/{id}`]: { name: "Row", run: ({ id }) => says(` ${id}`) } },
    complete: ({ ref }) => [name, ref.name ?? ref.uri],
  };
}

async function twoServers(t, options) {
  const [a, b] = [await upstreamFor(t, MODERN, offersOf("a")), await upstreamFor(t, LEGACY, offersOf("b"))];
  const hub = await connected(t, {
    mcpServers: { a: a.config, dead: { url: DEAD }, b: b.config },
    routing: { onlyB: ["b"] },
  });
  return { a, b, ...(await served(t, { hub, ...options })) };
}

for (const era of ERAS) {
  test(`${era}: each prompt and resource is found on its own server, beside one that is dead`, async (t) => {
    const client = await clientFor(t, (await twoServers(t, { limits: { pageSize: 1 } })).url, era);
    const read = async (uri) => (await client.readResource({ uri })).contents.map(({ uri, text }) => [uri, text])[0];
    assert.deepEqual(
      (await client.listPrompts()).prompts.map(({ name }) => name),
      ["a__greet", "b__greet"],
    );
    assert.equal(
      (await client.getPrompt({ name: "b__greet", arguments: { who: "Ann" } })).messages[0].content.text,
      "b Ann",
    );
    await assert.rejects(client.getPrompt({ name: "a__other" }), { code: -32602 });
    await assert.rejects(client.getPrompt({ name: "dead__greet" }), /server "dead"/);

    const listed = (await client.listResources()).resources;
    assert.deepEqual(
      listed.map(({ uri, name }) => [uri, name]),
      [
        ["a://own", "a__Own"],
        ["waypost://a/file:///readme", "a__Readme"],
        ["b://own", "b__Own"],
        ["waypost://b/file:///readme", "b__Readme"],
      ],
    );
    assert.deepEqual(
      await Promise.all(listed.map(({ uri }) => read(uri))),
      listed.map(({ uri, name }) => [uri, name[0]]),
    );
    assert.deepEqual(
      (await client.listResourceTemplates()).resourceTemplates.map(({ uriTemplate }) => uriTemplate),
      ["db://a/{id}", "db://b/{id}"],
    );
    assert.deepEqual(await read("db://b/7"), ["db://b/7", "b 7"]);
    await assert.rejects(read("file:///readme"), /ask for one of "waypost:\/\/a\/file:\/\/\/readme", "waypost:\/\/b\//);
    for (const uri of ["a://missing", "b://missing", "none://x", "waypost://c/x"])
      await assert.rejects(read(uri), { data: { uri } });

    const complete = async (ref) =>
      (await client.complete({ ref, argument: { name: "id", value: "" } })).completion.values;
    assert.deepEqual(await complete({ type: "ref/prompt", name: "b__greet" }), ["b", "greet"]);
    assert.deepEqual(await complete({ type: "ref/resource", uri: "db://a/{id}" }), ["a", "db://a/{id}"]);
  });
}

test("a route or `authorize` keeps a server's prompts and resources out, by any name", async (t) => {
  for (const options of [{ route: "onlyB" }, { authorize: ({ server }) => server === "b" }]) {
    const { url, a } = await twoServers(t, options);
    assert.deepEqual(
      (await modern(url, "resources/list")).result.resources.map(({ uri }) => uri),
      ["b://own", "file:///readme"],
    );
    for (const uri of ["a://own", "waypost://a/a://own"])
      assert.equal((await modern(url, "resources/read", { uri })).error.code, -32602);
    assert.equal((await modern(url, "prompts/get", { name: "a__greet" })).error.code, -32602);
    assert.match((await modern(url, "tools/call", { name: "dead__x" })).error.message, /^there is no tool "dead__x"$/);
    assert.deepEqual(
      a.seen.filter(({ method }) => /^(resources|prompts)/.test(method)),
      [],
    );
  }
});

/** Gives the function that ends the subscription. */
async function subscribe(client, era, uri) {
  if (era === LEGACY) return (await client.subscribeResource({ uri })) && (() => client.unsubscribeResource({ uri }));
  const lists = { toolsListChanged: true, promptsListChanged: true, resourcesListChanged: true };
  const subscription = await client.listen({ ...lists, resourceSubscriptions: [uri] });
  return () => subscription.close();
}

const heard = (client, name) => client.heard.filter((each) => each.name === name);

/** A stream that has just been asked for may not be open yet. */
const tellUntilHeard = (tell, client, name) => until(() => (tell() ?? heard(client, name).length) > 0);

acrossEras((era, upstreamEra, title) => {
  test(`${title}: changes reach those who subscribed, and the last to leave unsubscribes`, async (t) => {
    const offers = { ...offersOf("s"), tools: { one: {} } };
    const { url, upstream, hub } = await gatewayFor(t, upstreamEra, offers, { server: { listen: true } });
    const clients = [await clientFor(t, url, era), await clientFor(t, url, era), await clientFor(t, url, era)];
    const [ann, bob, cat] = clients;
    const leave = [
      await subscribe(ann, era, "s://own"),
      await subscribe(bob, era, "waypost://s/s://own"),
      await subscribe(cat, era, "file:///readme"),
    ];
    for (const client of [ann, bob])
      await tellUntilHeard(() => upstream.updated("s://own"), client, "resources/updated");
    assert.deepEqual(
      [ann, bob].map((client) => heard(client, "resources/updated")[0].uri),
      ["s://own", "waypost://s/s://own"],
    );

    upstream.tools.two = {};
    for (const list of ["tools", "prompts", "resources"])
      await tellUntilHeard(() => upstream.changed(list), cat, `${list}/list_changed`);
    assert.deepEqual(await cat.names(), ["s__one", "s__two"]);
    assert.deepEqual(heard(cat, "resources/updated"), []);

    await hub.subscribe("s", "file:///readme");
    await Promise.all([leave[0](), leave[2]()]);
    bob.heard.length = 0;
    await tellUntilHeard(() => upstream.updated("s://own"), bob, "resources/updated");
    await leave[1]();
    await until(() => upstream.subscribed().join() === "file:///readme");
    await until(
      () =>
        upstream.updated("file:///readme") ??
        eventsOf(hub, "resource_updated").some(({ uri }) => uri === "file:///readme"),
    );
  });
});

test("a server that is added or removed changes each user's lists", async (t) => {
  const { url, hub } = await gatewayFor(t, MODERN, {}, { authenticate: byName });
  const client = await clientFor(t, url, MODERN, { headers: bearer("ann") });
  assert.equal(client.getServerCapabilities().resources.subscribe, undefined);
  await client.listen({ toolsListChanged: true });
  await hub.addServer("late", (await upstreamFor(t, MODERN, { tools: { one: {} } })).config);
  await until(() => client.heard.length > 0);
  assert.deepEqual(await client.names(), ["late__one"]);
  client.heard.length = 0;
  await hub.removeServer("late");
  await until(() => client.heard.length > 0);
  assert.deepEqual(await client.names(), []);
});
