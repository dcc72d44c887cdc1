// Agents on the package's own fakes.

import { createAgent, memoryStore } from "waypost";
import { stringify } from "waypost/json";
import { fakeModel, fakeServer } from "waypost/testing";
import { connected, textOf } from "../support/common.mjs";

export const on = { thread: "t" };
export const READS = { readOnlyHint: true };

/** A reply with one call for each `[name, arguments]`. The calls' ids are their tools' names. */
export const calling = (...calls) => ({
  toolCalls: calls.map((call) => [call].flat()).map(([name, args = {}]) => ({ id: name, name, arguments: args })),
});

const echo = (name) => (args) => `${name} ${stringify(args)}`;

/** A hub whose server `s` has `read`, `write` and `wipe`, of which only the last is destructive. */
export async function shopFor(t, { tools, server: settings, config, ...options } = {}) {
  const server = fakeServer({
    tools: {
      read: { annotations: READS, run: echo("read") },
      write: { annotations: { destructiveHint: false }, run: echo("write") },
      wipe: { run: echo("wipe") },
      ...tools,
    },
  });
  const mcpServers = { s: { url: server.url, ...settings } };
  const store = options.store ?? memoryStore();
  const hub = await connected(t, { mcpServers, ...config }, { fetch: server.fetch, ...options, store });
  const sent = () => server.calls.map(({ name, arguments: args }) => echo(name)(args));
  return { hub, store, sent };
}

/** `shop` goes to {@link shopFor}, and the other options to `createAgent`. */
export async function agentFor(t, replies, { shop, ...options } = {}) {
  const [made, model] = [await shopFor(t, shop), fakeModel(replies)];
  /** The agent as another process, or a later version of the app, would make it. */
  const again = (changed) => createAgent({ hub: made.hub, model, ...options, ...changed });
  return { ...made, agent: again(), again, model, requests: model.requests };
}

/** Gives `answer` to each of the run's interrupts. */
export const answering = (graph, { interrupts }, answer, options) =>
  graph.resume(Object.fromEntries(interrupts.map(({ id }) => [id, answer])), { ...on, ...options });

export const resultsOf = ({ messages }) =>
  messages
    .filter(({ role }) => role === "tool")
    .map((message) => (typeof message.content === "string" ? message.content : textOf(message)));

export const namesIn = ({ tools }) => tools.map(({ name }) => name);

export const logOf = async (store) => (await store.list("log/")).map(([, text]) => text).join("");
