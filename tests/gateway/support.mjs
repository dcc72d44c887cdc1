import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { EventSourceParserStream } from "eventsource-parser/stream";
import { createGateway } from "waypost/gateway";
import { serve as listen } from "waypost/node";
import { connected, serve } from "../support/common.mjs";
import { dualEraServer } from "../support/dual-era.mjs";

export const [MODERN, LEGACY] = ["2026-07-28", "2025-11-25"];
export const ERAS = [MODERN, LEGACY];
export const META = "io.modelcontextprotocol/";
export const ACCEPT = { action: "accept", content: {} };

export const text = (text) => ({ content: [{ type: "text", text }] });
export const reading = (run) => ({ annotations: { readOnlyHint: true }, run });
export const bearer = (token) => ({ authorization: `Bearer ${token}` });

/** Lets in anyone, as the user that their bearer token names. */
export function byName(request) {
  const id = request.headers.get("authorization")?.slice("Bearer ".length);
  return id && { id };
}

/** Runs `define` for each era of the caller before each era of the server. */
export function acrossEras(define) {
  for (const caller of ERAS) for (const server of ERAS) define(caller, server, `${caller} before ${server}`);
}

/** A gateway on loopback, for as long as the test `t`. */
export async function served(t, options) {
  const gateway = createGateway(options);
  const server = await listen(gateway);
  t.after(() => gateway.close().then(server.close));
  return { gateway, url: `${server.url}/mcp`, origin: server.url };
}

/** A server of `dualEraServer`, with the `config` by which a hub speaks `protocolVersion` to it. */
export async function upstreamFor(t, protocolVersion, offers) {
  const server = dualEraServer(offers);
  return Object.assign(server, { config: { url: await serve(t, server.handle), protocolVersion } });
}

/** A gateway before the one server `s`. */
export async function gatewayFor(t, era, offers, { server, config, connect, ...options } = {}) {
  const upstream = await upstreamFor(t, era, offers);
  const hub = await connected(t, { mcpServers: { s: { ...upstream.config, ...server } }, ...config }, connect);
  return { upstream, hub, ...(await served(t, { hub, ...options })) };
}

/** The official client, in one era. It declares what it has a function for, and gathers its notifications in `heard`. */
export async function clientFor(t, target, era, { elicit, sample, roots, headers, authProvider } = {}) {
  const capabilities = { elicitation: elicit && { form: {}, url: {} }, sampling: sample && {}, roots: roots && {} };
  const versionNegotiation = { mode: era === MODERN ? { pin: MODERN } : "legacy" };
  const client = new Client({ name: "test", version: "1" }, { capabilities, versionNegotiation });
  const handlers = { "elicitation/create": elicit, "sampling/createMessage": sample, "roots/list": roots };
  for (const [method, handle] of Object.entries(handlers)) {
    if (handle) client.setRequestHandler(method, ({ params }) => handle(params));
  }
  client.heard = [];
  for (const name of [
    "message",
    "resources/updated",
    "tools/list_changed",
    "prompts/list_changed",
    "resources/list_changed",
  ]) {
    client.setNotificationHandler(`notifications/${name}`, ({ params }) => void client.heard.push({ name, ...params }));
  }
  const overHttp = () => new StreamableHTTPClientTransport(new URL(target), { requestInit: { headers }, authProvider });
  await client.connect(typeof target === "string" ? overHttp() : target);
  t.after(() => client.close());
  return Object.assign(client, {
    call: (name, args = {}, options = undefined) => client.callTool({ name, arguments: args }, options),
    names: async () => (await client.listTools()).tools.map(({ name }) => name),
  });
}

export async function* messagesIn(response) {
  if (!response.headers.get("content-type")?.includes("event-stream")) return yield await response.json();
  const events = response.body.pipeThrough(new TextDecoderStream()).pipeThrough(new EventSourceParserStream());
  for await (const { data } of events) yield JSON.parse(data);
}

export function post(url, body, headers, signal) {
  const usual = { "content-type": "application/json", accept: "application/json, text/event-stream" };
  const text = typeof body === "string" ? body : JSON.stringify({ jsonrpc: "2.0", ...body });
  return fetch(url, { method: "POST", headers: { ...usual, ...headers }, body: text, signal });
}

/** The last message of a reply, with its `status`. */
export async function answerOf(request) {
  const response = await request;
  return { status: response.status, ...(await Array.fromAsync(messagesIn(response))).at(-1) };
}

/** Posts one 2026 request, for what no client would do. */
export function postModern(url, method, params = {}, { headers, capabilities = { elicitation: {} }, signal } = {}) {
  const _meta = { [`${META}protocolVersion`]: MODERN, [`${META}clientCapabilities`]: capabilities, ...params._meta };
  const name = params.name ?? params.uri;
  const mirrored = { "mcp-protocol-version": MODERN, "mcp-method": method, ...(name && { "mcp-name": name }) };
  return post(url, { id: 1, method, params: { ...params, _meta } }, { ...mirrored, ...headers }, signal);
}

export const modern = (...request) => answerOf(postModern(...request));

/** Opens a 2025 session by hand, and gives the headers that name it. */
export async function sessionAt(url, headers, capabilities = {}) {
  const params = { protocolVersion: LEGACY, capabilities, clientInfo: { name: "test", version: "1" } };
  const response = await post(url, { id: 0, method: "initialize", params }, headers);
  await response.json();
  return { ...headers, "mcp-session-id": response.headers.get("mcp-session-id") };
}
