// A server with a tool for each thing that an adapter must get right, and a model that calls what it is told to.

import { bodyOf, hubFor, serve } from "../../support/common.mjs";
import { fakeServer, text } from "../../support/fake-server.mjs";

export const PNG = "iVBORw0KGgo=";
export const BIG = "9007199254740993";

const read = (name, more) => ({ name, annotations: { readOnlyHint: true }, ...more });
const ID = { type: "object", properties: { id: { type: "integer", maximum: JSON.rawJSON("9223372036854775807") } } };
const TOOLS = [
  read("find", { description: "Finds an order.", inputSchema: ID }),
  ...["picture", "summary", "broken", "locked"].map((name) => read(name)),
  ...["write", "refund", "lost", "stuck", "secret"].map((name) => ({ name })),
  { name: "widget", _meta: { ui: { visibility: ["app"] } } },
];
export const SHOWN = "find picture summary broken locked write refund lost stuck"
  .split(" ")
  .map((name) => `s__${name}`);

const RESULTS = {
  picture: {
    content: [
      { type: "image", data: PNG, mimeType: "image/png" },
      { type: "audio", data: "AAAA", mimeType: "audio/wav" },
      { type: "resource", resource: { uri: "note://a", text: "A caption." } },
    ],
  },
  summary: { ...text("One order."), structuredContent: { id: JSON.rawJSON(BIG) } },
  broken: { ...text("The shelf is empty."), isError: true },
};

export const SETTINGS = { deny: ["secret"], tools: { refund: { approval: "always" } } };

/** `lost` drops the connection the first time, and `stuck` never answers. `calls` lists those that reached it. */
export async function shopServer(t) {
  const calls = [];
  const server = await fakeServer(t, {
    tools: TOOLS,
    on(x) {
      if (!x.tool) return;
      calls.push(x.tool);
      if (x.tool === "lost" && calls.indexOf("lost") === calls.length - 1) return x.response.destroy();
      if (x.tool === "stuck") return x.stream();
      if (x.tool === "locked" && !server.isOpen) return x.http(401, "", { "www-authenticate": "Bearer" });
      if (x.tool === "find") return x.result(text(x.body.match(/"arguments":(\{.*?\})/)[1]));
      return RESULTS[x.tool] && x.result(RESULTS[x.tool]);
    },
  });
  return Object.assign(server, { calls });
}

/** Makes the calls of each of `turns` in order, and then says "Done." The frameworks also ask for whole replies. */
async function modelFor(t, turns) {
  const requests = [];
  const baseURL = await serve(t, async (request, response) => {
    const body = JSON.parse(await bodyOf(request));
    requests.push(body);
    const turn = body.messages.filter(({ role }) => role === "assistant").length;
    const tool_calls = turns[turn]?.map(([name, args], index) => ({
      index,
      id: `call_${turn}_${index}`,
      type: "function",
      function: { name, arguments: JSON.stringify(args) },
    }));
    const message = { role: "assistant", content: tool_calls ? "" : "Done.", tool_calls };
    const choice = {
      index: 0,
      [body.stream ? "delta" : "message"]: message,
      finish_reason: tool_calls ? "tool_calls" : "stop",
    };
    const reply = JSON.stringify({ id: `reply_${turn}`, choices: [choice] });
    response.setHeader("content-type", body.stream ? "text/event-stream" : "application/json");
    response.end(body.stream ? `data: ${reply}\n\ndata: [DONE]\n\n` : reply);
  });
  return { baseURL, requests };
}

export async function shop(t, turns, options) {
  const server = await shopServer(t);
  const hub = await hubFor(t, { url: server.url, ...SETTINGS }, options, { routing: { reading: ["s__find"] } });
  const model = await modelFor(t, turns);
  const heard = () =>
    model.requests
      .at(-1)
      .messages.filter(({ role }) => role === "tool")
      .map(({ content }) => content);
  return { hub, server, model, heard, calls: server.calls };
}
