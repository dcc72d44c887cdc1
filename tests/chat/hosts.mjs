// The places where an agent can stand behind a chat. Each has the server `s` and a strict model.

import { DefaultChatTransport } from "ai";
import { chatTransport, createAgUiHandler, createChatHandler } from "waypost/chat";
import { serve } from "waypost/node";
import { remoteAgent } from "waypost/remote";
import { agentFor } from "../support/agent.mjs";
import { obey, serviceFor } from "../support/service.mjs";
import { TOKEN } from "../support/worker.mjs";

export async function listen(t, handler) {
  const { url, close } = await serve(handler);
  t.after(close);
  return url;
}

const quiet = { onError() {} };

async function local(t, { script = obey, server, detach }) {
  const parts = await agentFor(t, script, { server });
  const options = { agent: parts.agent, detach, ...quiet };
  const [chat, agUi] = [await listen(t, createChatHandler(options)), await listen(t, createAgUiHandler(options))];
  return { ...parts, chat: `${chat}/api/chat`, agUi, headers: {} };
}

async function worker(t, { script, server, detach = false }) {
  const parts = await serviceFor(t, { script, server });
  return {
    ...parts,
    agent: remoteAgent({ url: parts.origin, token: TOKEN }),
    chat: `${parts.origin}/api/v1/chat?detach=${detach}`,
    agUi: `${parts.origin}/api/v1/ag-ui?detach=${detach}`,
    headers: { authorization: `Bearer ${TOKEN}` },
  };
}

const overHttp = (start) => async (t, options) => {
  const host = await start(t, options);
  const cancel = (id) =>
    fetch(host.chat.replace(/\?|$/, `/${id}/stream$&`), { method: "DELETE", headers: host.headers });
  return { ...host, cancel, transport: () => new DefaultChatTransport({ api: host.chat, headers: host.headers }) };
};

const direct = (start) => async (t, options) => {
  const host = await start(t, options);
  const transport = () => chatTransport(host.agent, { detach: options.detach, ...quiet });
  return { ...host, transport, cancel: transport().cancel };
};

export const CHAT_HOSTS = {
  "a handler": overHttp(local),
  "a transport": direct(local),
  "the Worker": overHttp(worker),
  "a transport to the Worker": direct(worker),
};

export const AG_UI_HOSTS = { "a handler": local, "the Worker": worker };

/** A reply that has begun with `text`, and never ends. */
export const stalled = (text) => ({
  hangs: true,
  events: [
    { type: "message_start", message: { usage: { input_tokens: 1, output_tokens: 1 } } },
    { type: "content_block_start", index: 0, content_block: { type: "text", text: "" } },
    { type: "content_block_delta", index: 0, delta: { type: "text_delta", text } },
  ],
});
