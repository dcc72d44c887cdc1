// The work that every client is given. Each job takes the adapter and a request, and most repeat `times` times.

import { check } from "./check.mjs";
import { fakeNetwork } from "./fake.mjs";

const searchOf = (client) => client.names.find((name) => name.endsWith("search"));

async function openOnFake(adapter, request) {
  const network = fakeNetwork(request);
  globalThis.fetch = network.fetch;
  const address = (_, index) => [`docs${index}`, `http://127.0.0.1/${index}/mcp`];
  const servers = Object.fromEntries(Array.from({ length: request.servers ?? 1 }, address));
  const client = await adapter.open({ ...request, servers, baseUrl: "http://127.0.0.1/v1" });
  network.search = searchOf(client);
  return { client, network };
}

async function withFake(adapter, request, use) {
  const { client, network } = await openOnFake(adapter, request);
  await use(client, network);
  await client.close();
}

/** The client whose thread grows from one request to the next. */
let lasting;

const earlierMessage = (_, index) => ({
  role: index % 2 ? "assistant" : "user",
  content: `${index} `.padEnd(200, "x"),
});

export const clientWork = {
  /** Over the real network, and left open. */
  async first(adapter, request) {
    const client = await adapter.open(request);
    check("the result", JSON.stringify(await client.call(searchOf(client), { query: "hi" })).includes(":hi"), true);
  },

  calls: (adapter, request) =>
    withFake(adapter, request, async (client, network) => {
      for (let done = 0; done < request.times; done++)
        check("a result", Boolean(await client.call(network.search, { query: "hello" })), true);
      check("calls", network.calls, request.times);
    }),

  async list(adapter, request) {
    const expected = request.tools * (request.servers ?? 1);
    for (let done = 0; done < request.times; done++)
      await withFake(adapter, request, (client) => check("tools", client.names.length, expected));
  },

  turn: (adapter, request) =>
    withFake(adapter, request, async (client, network) => {
      let tokens = 0;
      for (let done = 0; done < request.times; done++) await client.run("go", () => tokens++);
      check("tokens", tokens, 400 * request.times);
      check("calls", network.calls, 10 * request.times);
    }),

  /** One more turn, after so many `earlier` messages have been added. */
  async longTurn(adapter, request) {
    lasting ??= await openOnFake(adapter, request);
    globalThis.fetch = lasting.network.fetch;
    const earlier = Array.from({ length: request.earlier }, earlierMessage);
    let tokens = 0;
    await lasting.client.goOn([...earlier, { role: "user", content: "go" }], () => tokens++);
    check("tokens", tokens, 400);
  },

  chatTurn: (adapter, request) =>
    withFake(adapter, request, async (client, network) => {
      const messages = [{ id: "1", role: "user", parts: [{ type: "text", text: "go" }] }];
      for (let done = 0; done < request.times; done++) {
        const body = JSON.stringify({ id: crypto.randomUUID(), messages, trigger: "submit-message" });
        const response = await client.chat(new Request("http://127.0.0.1/chat", { method: "POST", body }));
        const events = await response.text();
        check("tokens", events.split('"text-delta"').length - 1, 400);
        check("results", events.split('"tool-output-available"').length - 1, 10);
      }
      check("calls", network.calls, 10 * request.times);
    }),
};
