import { createAgent } from "waypost";
import { hubFor } from "./common.mjs";
import { fakeServer } from "./fake-server.mjs";
import { strictModel } from "./providers/index.mjs";

export const on = { thread: "t" };

/** An agent over one fake server `s` and a strict model. What is not named here goes to `createAgent`. */
export async function agentFor(t, script, { provider = "anthropic", server, config, limits, store, ...options } = {}) {
  const [mcp, model] = [await fakeServer(t, server), await strictModel(t, provider, script)];
  const hub = await hubFor(t, mcp.url, { store }, config);
  const agent = createAgent({ hub, model: { ...model.config, ...limits }, ...options });
  return { agent, hub, model, server: mcp, requests: model.requests };
}

export const readOnly = (name, inputSchema = { type: "object" }, more) => ({
  name,
  inputSchema,
  annotations: { readOnlyHint: true },
  ...more,
});

export const textsOf = (events, type) => events.filter((event) => event.type === type).map(({ text }) => text);
