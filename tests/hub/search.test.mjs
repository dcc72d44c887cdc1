// Search with the app's models. Words alone are in `routing.test.mjs`.

import assert from "node:assert/strict";
import { test } from "node:test";
import { createAgent, memoryStore } from "waypost";
import { fakeModel, fakeServer } from "waypost/testing";
import { blocksIn } from "../docs/pages.mjs";
import { calling, resultsOf } from "../programs/support.mjs";
import { bodyOf, connected, serve, warningsOf } from "../support/common.mjs";

const ABOUT = { forecast: "Tells of rain and sun.", refund: "Gives money back.", send: "Posts a letter." };
const TOPICS = [/rain|umbrella/, /money|cash/, /letter|mail/, /tool/];
const vectorOf = (text) => TOPICS.map((topic) => (topic.test(text) ? 1 : 0.01));

async function searching(t, options, about = ABOUT) {
  const tools = Object.fromEntries(
    Object.entries(about).map(([name, description]) => [name, { description, run() {} }]),
  );
  const { url, fetch } = fakeServer({ tools });
  const hub = await connected(t, { mcpServers: { s: { url } } }, { fetch, ...options });
  const find = async (query, on = hub) => (await on.searchTools(query)).map(({ originalName }) => originalName);
  return { hub, find };
}

function counting(toVector = vectorOf) {
  const tools = [];
  function embed(texts) {
    tools.push(...texts.filter((text) => text.includes(": ")));
    return texts.map(toVector);
  }
  return { tools, embed };
}

test("a cold start embeds only the tools that have changed, and all of them for another model", async (t) => {
  const store = memoryStore();
  async function coldStart(toVector, about) {
    const { tools, embed } = counting(toVector);
    const { find, hub } = await searching(t, { store, embed }, about);
    assert.deepEqual(
      [(await find("umbrella"))[0], (await find("cash"))[0], warningsOf(hub)],
      ["forecast", "refund", []],
    );
    return tools.length;
  }
  assert.deepEqual([await coldStart(), await coldStart()], [3, 0]);
  assert.equal(await coldStart(vectorOf, { ...ABOUT, send: "Mails a letter." }), 1);
  assert.equal(await coldStart((text) => vectorOf(text).reverse()), 3);
  assert.equal(await coldStart((text) => [...vectorOf(text), 0]), 3);
  const [[key]] = (await store.list("user/")).filter(([key]) => key.includes("/vectors/"));
  await store.commit({ put: [[key, '{"version":1,"probe":"!']] });
  assert.deepEqual([await coldStart(), await coldStart()], [3, 0]);
});

test("the vectors of memories are not stored, and a store that fails costs a warning", async (t) => {
  const store = memoryStore();
  const { hub, find } = await searching(t, { store, embed: counting().embed });
  await hub.memory.set("likes", "a secret umbrella");
  await hub.memory.search("rain");
  await find("rain");
  const stored = (await store.list("user/")).filter(([key]) => key.includes("/vectors/"));
  assert.deepEqual([stored.length, /secret/.test(stored[0][1])], [1, false]);

  const full = { get: async () => {}, list: async () => [], commit: () => Promise.reject(new Error("full")) };
  const other = await searching(t, { store: full, embed: counting().embed });
  assert.equal((await other.find("cash"))[0], "refund");
  assert.match(warningsOf(other.hub).at(-1), /vectors are not kept/);
});

test("a reranker settles a close order, and is passed over if it fails", async (t) => {
  const about = { first: "Sends mail.", second: "Sends mail.", other: "Nothing alike." };
  const asked = [];
  const rerank = (query, texts) =>
    asked.push([query, ...texts]) && texts.map((text) => (text.startsWith("second") ? 9 : 0));
  assert.deepEqual(await (await searching(t, { rerank }, about)).find("mail"), ["second", "first"]);
  assert.deepEqual(asked, [["mail", "first: Sends mail.", "second: Sends mail."]]);
  for (const rerank of [() => [1], () => ["a", "b"], () => Promise.reject(new Error("down"))]) {
    const { hub, find } = await searching(t, { rerank }, about);
    assert.deepEqual(await find("mail"), ["first", "second"]);
    assert.match(warningsOf(hub)[0], /`rerank` is passed over/);
  }
});

test("search_tools takes several queries, and names each tool once", async (t) => {
  const { hub } = await searching(t, {});
  const asking = (args) => calling(["search_tools", args]);
  const model = fakeModel([
    asking({ queries: ["letter", "money", "post"] }),
    asking({ query: "rain" }),
    asking({ queries: [] }),
    "Done.",
  ]);
  const [several, one, none] = resultsOf((await createAgent({ hub, model, searchAbove: 1 }).invoke("Go.")).state);
  const names = (report) => JSON.parse(report).tools.map(({ name }) => name);
  assert.deepEqual([names(several), names(one)], [["s__send", "s__refund"], ["s__forecast"]]);
  assert.match(none, /"queries" must be a list of 1 to 10 strings/);
});

/** Runs the block of docs/search.md that has `marker`, and gives the options that it passes to `connect`. */
function recipe(marker, given) {
  const { text } = blocksIn("js").find(({ page, text }) => page === "docs/search.md" && text.includes(marker));
  const scope = { config: {}, connect: (_, options) => options, ...given };
  const AsyncFunction = (async () => {}).constructor;
  const body = text.replace('import { connect } from "waypost";', "");
  return new AsyncFunction(...Object.keys(scope), `${body}; return hub`)(...Object.values(scope));
}

test("the manual's recipes for an OpenAI-compatible endpoint and for Workers AI", async (t) => {
  const baseUrl = await serve(t, async (request, response) => {
    const { input } = JSON.parse(await bodyOf(request));
    response.end(JSON.stringify({ data: input.map((text, index) => ({ index, embedding: vectorOf(text) })) }));
  });
  const run = async (_, { text, contexts }) =>
    text ? { data: text.map(vectorOf) } : { response: contexts.map((_, id) => ({ id, score: 0.5 })).reverse() };
  for (const options of [
    await recipe("/embeddings", { baseUrl, apiKey: "k" }),
    await recipe("@cf/", { env: { AI: { run } } }),
  ]) {
    const { hub, find } = await searching(t, options);
    assert.deepEqual([(await find("cash"))[0], warningsOf(hub)], ["refund", []]);
  }
});
