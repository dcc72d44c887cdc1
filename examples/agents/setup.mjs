// What the three examples share: the example servers, a model from the environment, and a person at the terminal.

import { createInterface } from "node:readline/promises";
import { fileURLToPath } from "node:url";
import { connect } from "waypost";
import { modelFromEnvironment } from "../model.mjs";
import { startExamples } from "../servers/index.mjs";

/** Gives `use` a hub over the orders and the notes. `more` is added to its config. */
export async function withHub(more, use) {
  const model = modelFromEnvironment();
  if (!model) throw new Error("Set WAYPOST_MODEL, and WAYPOST_BASE_URL or WAYPOST_PROVIDER: see docs/agents.md.");
  const servers = await startExamples(process.env.WAYPOST_DATA ?? fileURLToPath(new URL("../data", import.meta.url)));
  const { orders, notes } = servers.config.mcpServers;
  const hub = await connect({ mcpServers: { orders, notes }, model, ...more });
  try {
    await use(hub);
  } finally {
    await hub.close();
    servers.close();
  }
}

export async function confirm(question) {
  const terminal = createInterface({ input: process.stdin, output: process.stdout });
  return /^y/i.test(await terminal.question(`${question} [y/N] `).finally(() => terminal.close()));
}
