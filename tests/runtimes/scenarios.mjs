// What a user's code does, written once and run in Node, workerd and Chromium. Each takes and gives plain data.

import { connect, createAgent, indexedDbStore, memoryStore, START, StateGraph, tool, WaypostError } from "waypost";
import { codeMode } from "waypost/code";
import { createGateway } from "waypost/gateway";
import { fakeModel, fakeServer, storeContract } from "waypost/testing";

export { runSteps } from "./steps.mjs";

async function withHub(config, use, options) {
  const hub = await connect(config, options);
  try {
    return await use(hub);
  } finally {
    await hub.close();
  }
}

const caught = (work) => work.catch((error) => ({ ...error.toJSON(), isWaypostError: error instanceof WaypostError }));

export const agent = ({ config, prompt }) =>
  withHub(config, async (hub) => ({ events: await Array.fromAsync(createAgent({ hub }).stream(prompt)) }));

export const call = ({ config, tool, args, onElicit }) =>
  caught(
    withHub(
      config,
      async (hub) => ({
        names: (await hub.tools()).map(({ name }) => name),
        status: hub.status(),
        result: await caught(hub.call(tool, args)),
      }),
      { onElicit: onElicit && (() => onElicit) },
    ),
  );

/** A second hub is the caller, and approves what it is asked about. */
export const throughGateway = ({ config, tool }) =>
  withHub(config, async (hub) => {
    const [gateway, asked, reports] = [createGateway({ hub }), [], []];
    const options = {
      fetch: (url, init) => gateway.fetch(new Request(url, init)),
      onElicit: ({ message }) => asked.push(message) && { action: "accept" },
    };
    const onProgress = (report) => reports.push(report);
    const use = (caller) => caller.call(tool, {}, { onProgress });
    return {
      result: await withHub({ mcpServers: { g: { url: "http://localhost/mcp" } } }, use, options),
      asked,
      reports,
    };
  });

/** What a model reads of each of its `scripts`, which it runs one after another on one agent. */
export function scripts({ scripts, limits }) {
  const server = fakeServer({ tools: { read: { annotations: { readOnlyHint: true }, run: (args) => args } } });
  const replies = scripts.map((code) => ({ toolCalls: [{ name: "run_code", arguments: { code } }] }));
  async function use(hub) {
    const agent = createAgent({ hub, model: fakeModel([...replies, "Done."]), code: codeMode(limits), maxSteps: 99 });
    const { messages } = (await agent.invoke("Go.")).state;
    return messages.filter(({ role }) => role === "tool").map(({ content }) => content[0].text);
  }
  return withHub({ mcpServers: { s: { url: server.url } } }, use, { fetch: server.fetch });
}

let shared;

/** On a hub in a module variable, which overlapping requests share. */
export async function sharedCall({ config, tool, args }) {
  shared ??= await connect(config);
  return caught(shared.call(tool, args));
}

function reviewGraph(options) {
  return new StateGraph({ log: "append" })
    .addNode("write", async (_, ctx) => {
      const first = await ctx.call("s__write", { n: 1 });
      const second = await ctx.call("s__write", { n: 2 });
      return { log: [first, second].map(({ content }) => content[0].text) };
    })
    .addNode("review", async (_, ctx) => ({ log: [await ctx.interrupt("Good?")] }))
    .addEdge(START, "write")
    .addEdge("write", "review")
    .compile(options);
}

export const pauseAndExport = ({ config }) =>
  withHub(config, async (hub) => {
    const graph = reviewGraph({ hub });
    await graph.invoke({}, { thread: "moving" });
    return graph.exportThread({ thread: "moving" });
  });

export const importAndFinish = ({ config, log }) =>
  withHub(config, async (hub) => {
    const graph = reviewGraph({ hub });
    const thread = await graph.importThread(log);
    const { interrupts } = await graph.getState({ thread });
    return graph.resume({ [interrupts[0].id]: "yes" }, { thread });
  });

/** Calls one method of the graph, on a store that outlives the page or the process. */
export const durable = ({ config, method, args }, store = indexedDbStore("durable")) =>
  withHub(config, (hub) => caught(reviewGraph({ hub, store, leaseMs: 300 })[method](...args)));

export async function contract(create) {
  const passed = [];
  for (const { name, run } of storeContract(create)) {
    await run();
    passed.push(name);
  }
  return passed;
}

export const memoryContract = () => contract(memoryStore);
export const indexedDbContract = () => contract(() => indexedDbStore(crypto.randomUUID()));

/** An agent that uses context, a tool that asks between two writes, middleware, memory and a handoff. */
export async function programmed() {
  const shop = fakeServer({ tools: { write: { run: () => "Written." } } });
  const calling = (name) => ({ toolCalls: [{ name }] });
  const model = fakeModel([calling("settle"), "Fair.", calling("transfer_to_billing"), ({ system }) => system]);
  const settle = tool({
    async run(_, ctx) {
      await ctx.step("first", () => ctx.memory.set("seen", true).then(() => ctx.call("s__write", { n: 1 })));
      const { text } = await ctx.model({ prompt: "Fair?" });
      return ctx.call("s__write", { text, n: await ctx.interrupt("How many?") });
    },
  });
  const middleware = [{ beforeCall: (call, ctx) => ({ arguments: { ...call.arguments, by: ctx.context.name } }) }];
  const options = {
    model,
    tools: { settle },
    middleware,
    handoffs: { billing: { system: ({ context }) => `For ${context.name}.` } },
  };
  const use = async (hub) => {
    const { interrupts } = await createAgent({ hub, ...options }).invoke("Go.", {
      thread: "t",
      context: { name: "Ann" },
    });
    const { text } = await createAgent({ hub, ...options }).resume({ [interrupts[0].id]: 2 }, { thread: "t" });
    return { text, writes: shop.calls.map((call) => call.arguments), seen: await hub.memory.get("seen") };
  };
  return withHub({ mcpServers: { s: { url: shop.url } } }, use, { fetch: shop.fetch, store: memoryStore() });
}
