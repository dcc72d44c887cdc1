import { remoteAgent } from "waypost/remote";
import type { Activity } from "./activity.ts";
import type { Backend, State } from "./backend.ts";

/** The Worker that serves this page. */
export const remote = (token: string, more: { graph?: string; fetch?: typeof fetch } = {}) =>
  remoteAgent<State, unknown>({ url: new URL(".", location.href), token, ...more });

/** Bodies are left out, since they can hold a login's code. */
const logging =
  (activity: Activity): typeof fetch =>
  async (url, init) => {
    const title = `${init?.method} ${new URL(String(url)).pathname}`;
    activity.log({ peer: "Worker", direction: "out", title, text: "" });
    const response = await fetch(url, init);
    activity.log({ peer: "Worker", direction: "in", title: `${response.status} for ${title}`, text: "" });
    return response;
  };

export async function openOnWorker(token: string, activity: Activity): Promise<Backend> {
  const graph = (graph?: string) => remote(token, { graph, fetch: logging(activity) });
  const worker = graph();
  return { hub: worker.hub, graphs: await worker.graphs(), graph, threads: worker };
}
