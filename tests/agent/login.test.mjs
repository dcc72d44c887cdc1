import assert from "node:assert/strict";
import { test } from "node:test";
import { createAgent, memoryStore } from "waypost";
import { on } from "../support/agent.mjs";
import { hubFor } from "../support/common.mjs";
import { logIn, protectedServer, redirectUrl } from "../support/fake-provider.mjs";
import { assertOnlyAppended, strictModel, toolsIn } from "../support/providers/index.mjs";

async function setUp(t, required) {
  const [server, store] = [await protectedServer(t), memoryStore()];
  const { config, requests } = await strictModel(t, "anthropic", () => ({ reasoning: "Hm.", text: "Ok." }));
  const open = () => hubFor(t, { url: server.url, required }, { store, redirectUrl });
  return { open, requests, agent: createAgent({ hub: await open(), model: config }) };
}

test("a required server's login pauses the run before the model is asked", async (t) => {
  const { agent, open, requests } = await setUp(t, true);
  const [first] = (await agent.invoke("Go.", on)).interrupts;
  const [second] = (await agent.resume({ [first.id]: {} }, on)).interrupts;
  assert.deepEqual([first.kind, first.server, second.kind, requests.length], ["login", "s", "login", 0]);
  await logIn(await open());
  assert.equal((await agent.resume({ [second.id]: {} }, on)).text, "Ok.");
  assert.deepEqual(toolsIn(requests[0]), ["s__read", "s__write", "read_result"]);
});

test("another server's tools join a thread in the turn after its login", async (t) => {
  const { agent, open, requests } = await setUp(t, false);
  await agent.invoke("One.", on);
  await logIn(await open());
  await agent.invoke("Two.", on);
  await agent.invoke("Three.", on);
  assert.deepEqual(
    requests.map((request) => toolsIn(request).length),
    [0, 3, 3],
  );
  assertOnlyAppended(requests.slice(1));
});
