// Where the agent runs. No other file of the page knows.

import { DefaultChatTransport } from "ai";
import { chatTransport } from "waypost/chat";
import { remoteAgent } from "waypost/remote";

async function inThePage() {
  const [{ connect, indexedDbStore }, { config, hubOptions, shopAgent }] = await Promise.all([
    import("waypost"),
    import("./agent.ts"),
  ]);
  const agent = shopAgent(await connect(config, { ...hubOptions, store: indexedDbStore("react-chat") }));
  return { agent, transport: chatTransport(agent) };
}

function inTheWorker(url: string) {
  return { agent: remoteAgent({ url }), transport: new DefaultChatTransport({ api: `${url}/api/v1/chat` }) };
}

const workerUrl = import.meta.env.VITE_WORKER_URL;

/** The chat goes through `transport`. The sidebar and a reload read the threads of `agent`. */
export const { agent, transport } = workerUrl ? inTheWorker(workerUrl) : await inThePage();
