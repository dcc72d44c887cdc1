// The console works alike on a hub inside the page and on the Worker's API.

import { EventSourceParserStream } from "eventsource-parser/stream";
import {
  type Config,
  connect,
  createAgent,
  createGraph,
  memoryStore,
  type RunEvent,
  type ServerStatus,
  type Tool,
  type ToolResult,
  WaypostError,
} from "waypost";

export const AGENT = "agent";

export type Event = RunEvent<unknown>;
export type Start = { input: unknown } | { resume: Record<string, unknown> };

export interface Backend {
  servers: Record<string, ServerStatus>;
  tools: Tool[];
  graphs: string[];
  call(name: string, args: object): Promise<ToolResult>;
  run(graph: string, thread: string, start: Start): AsyncIterable<Event>;
  login(server: string): Promise<{ url: string }>;
  finishLogin(callbackUrl: string): Promise<unknown>;

  close(): void;
}

/** Shared by the page's hubs, so that a login lasts until the page is left. */
const store = memoryStore();

export async function inPage(config: Config): Promise<Backend> {
  const hub = await connect(config, { store, redirectUrl: new URL("oauth/callback", location.href) });
  return {
    tools: await hub.tools(),
    servers: hub.status(),
    graphs: [...(config.model ? [AGENT] : []), ...Object.keys(config.graphs ?? {})],
    // Pressing the button is the approval.
    call: (name, args) => hub.call(name, args, { approved: true }),
    run(name, thread, start) {
      const graph = name === AGENT ? createAgent({ hub, ...config.agent }) : createGraph({ hub, name });
      return "resume" in start
        ? graph.streamResume(start.resume, { thread })
        : graph.stream(start.input as never, { thread });
    },
    login: (server) => hub.login(server),
    finishLogin: (url) => hub.finishLogin(url),

    close: () => void hub.close(),
  };
}

export async function onWorker(token: string): Promise<Backend> {
  async function request(route: string, body?: object, accept = "application/json") {
    const headers = { authorization: `Bearer ${token}`, accept };
    const response = await fetch(`api/v1/${route}`, {
      method: body ? "POST" : "GET",
      headers,
      body: JSON.stringify(body),
    });
    if (!response.ok) throw new WaypostError((await response.json()).error);
    return response;
  }
  const json = async (route: string, body?: object) => (await request(route, body)).json();
  const [servers, tools, graphs] = await Promise.all([json("servers"), json("tools"), json("graphs")]);
  return {
    servers,
    tools,
    graphs,
    call: (name, args) => json(`tools/${name}`, { arguments: args, approved: true }),
    async *run(graph, thread, start) {
      const { body } = await request(`threads/${thread}/runs`, { graph, ...start }, "text/event-stream");
      const messages = body?.pipeThrough(new TextDecoderStream()).pipeThrough(new EventSourceParserStream());
      for await (const { data } of messages ?? []) {
        const event = JSON.parse(data);
        if (event.type === "error") throw new WaypostError(event.error);
        yield event;
      }
    },
    login: (server) => json(`servers/${encodeURIComponent(server)}/login`, {}),
    finishLogin: (url) => json("login/finish", { url }),

    close() {},
  };
}
