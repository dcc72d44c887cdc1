import type { HubEvent } from "waypost";
import { parse } from "waypost/json";
import { remoteAgent } from "waypost/remote";
import type { Activity } from "./activity.ts";
import type { Backend, State } from "./backend.ts";

/** The Worker that serves this page. */
export const WORKER_URL = new URL(".", location.href);

export const remote = (token: string, more: { graph?: string } = {}) =>
  remoteAgent<State, unknown>({ url: WORKER_URL, token, ...more });

type Entry = HubEvent & { id: string; at: number };

// These outlast a reconnect, as the log does. A thread's object may share an isolate with the front, and so its entries.
const [seen, latestAt] = [new Set<string>(), new Map<string, number>()];

/** Only the holder of `WAYPOST_TOKEN` is given any. */
async function readActivity(token: string, activity: Activity, thread?: string): Promise<void> {
  const route = thread === undefined ? "activity" : `threads/${encodeURIComponent(thread)}/activity`;
  const url = new URL(`api/v1/${route}?since=${latestAt.get(route) ?? 0}`, WORKER_URL);
  const response = await fetch(url, { headers: { authorization: `Bearer ${token.trim()}` } });
  for (const entry of response.ok ? parse<Entry[]>(await response.text()) : []) {
    latestAt.set(route, entry.at);
    if (!seen.has(entry.id)) activity.handleEvent(entry, entry.at);
    seen.add(entry.id);
  }
}

export async function openOnWorker(token: string, activity: Activity): Promise<Backend> {
  const graph = (graph?: string) => remote(token, { graph });
  const worker = graph();
  return {
    hub: worker.hub,
    graphs: await worker.graphs(),
    graph,
    threads: worker,
    // The call itself says if the Worker cannot be reached.
    readActivity: (thread) => readActivity(token, activity, thread).catch(() => {}),
  };
}
