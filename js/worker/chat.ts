// The Worker's chat routes: those of `waypost/chat`, over a remote agent whose requests never leave the Worker.
// See `src/edge/api/chat.rs`.

import type { CoreService } from "#glue";
import { serveAgUi } from "../chat/ag-ui/handler.ts";
import { type Runs, runsOf } from "../chat/agent.ts";
import { serveReconnect, serveSend, serveStop } from "../chat/ai-sdk/handler.ts";
import { type Members, textAt } from "../chat/body.ts";
import { isPublic, messageByCode } from "../chat/errors.ts";
import { parseBody, type Served, serving } from "../chat/handler.ts";
import { type ErrorData, WaypostError } from "../error.ts";
import type { Runtime } from "../platform/runtime.ts";
import { remoteAgent } from "../remote/index.ts";

/** What the core knows of the request. */
export interface ChatRequest {
  route: "send" | "reconnect" | "stop" | "agUi";
  /** From the path. */
  thread: string;
  graph?: string;
  detach?: boolean;
  traceparent: string;
  /** To be handed back as it is. */
  caller: string;
}

/** No request goes there. */
export const OWN_ADDRESS = "https://worker.invalid";

/** Marks, in its `step`, an error whose words are for the end user. The mark of `waypost/chat` would not last through Rust. */
const PUBLIC_STEP = "chat";

export const endUserMessage = ({ code, message, step }: ErrorData) =>
  step === PUBLIC_STEP ? message : messageByCode(code);

export function runsFor(core: CoreService, request: Request, caller: string, graph: string | undefined): Runs {
  const fetch = (url: RequestInfo | URL, init?: RequestInit) =>
    core.fetchForChat(new Request(url, init), request, caller);
  const agent = remoteAgent({ url: OWN_ADDRESS, graph, fetch });
  return runsOf(Object.assign(agent, { hasMessages: () => core.hasMessages(graph, caller) }));
}

const ROUTES: Record<ChatRequest["route"], (served: Served, body: Members, thread: string) => Promise<Response>> = {
  send: serveSend,
  reconnect: (served, _, thread) => serveReconnect(served, thread),
  stop: (served, _, thread) => serveStop(served, thread),
  agUi: serveAgUi,
};

export async function serveChat(
  { core, runtime }: { core: CoreService; runtime: Runtime },
  { route, thread, graph, detach = route === "agUi", traceparent, caller }: ChatRequest,
  text: string,
  request: Request,
): Promise<Response> {
  try {
    const body = request.method === "POST" ? parseBody(text) : {};
    const named = route === "agUi" ? (body.forwardedProps as Members | undefined)?.graph : body.graph;
    const runs = runsFor(core, request, caller, named == null ? graph : textAt(named, "graph"));
    // A run's failure is in the Worker's log already.
    const served = serving(request, { runs, detach, traceparent, onError() {} }, runtime.keepAlive);
    const response = await ROUTES[route](served, body, thread);
    // Compression would hold events back.
    if (response.body) response.headers.set("content-encoding", "identity");
    return response;
  } catch (thrown) {
    if (!(thrown instanceof WaypostError)) throw thrown;
    throw new WaypostError({ ...thrown.toJSON(), step: isPublic(thrown) ? PUBLIC_STEP : undefined });
  }
}
