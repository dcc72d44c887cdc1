// Moving a thread of this page to the Worker, where it goes on if it was running.

import { WaypostError } from "waypost";
import { hasCode } from "../lib/errors.ts";
import { connections, switchTo } from "./connection.ts";
import { token } from "./settings.ts";
import type { Thread } from "./thread.ts";
import { threadsOf } from "./threads.ts";
import { remote } from "./worker-backend.ts";

/**
 * The servers that the thread has called, or is about to, and that the Worker lacks. Rejects if the Worker lacks its
 * graph. It is asked first, since exporting seals the thread.
 */
export async function serversLacking({ graph, view }: Thread): Promise<string[]> {
  const worker = remote(token.value);
  if (!(await worker.graphs()).includes(graph)) {
    const message = `The Worker has no graph "${graph}". Give its config a model, or a graph of that name.`;
    throw new WaypostError({ code: "unknown_graph", message, hint: "" });
  }
  const { audit, calls, state } = view.latest;
  const asked = state.messages?.flatMap?.(({ toolCalls = [] }) => toolCalls.map(({ name }) => name)) ?? [];
  const names = new Set([...asked, ...[...audit, ...calls].map(({ tool }) => tool)]);
  const needed = connections.page.tools.value.filter(({ name }) => names.has(name)).map(({ server }) => server);
  const servers = await worker.hub.status();
  return [...new Set(needed)].filter((server) => !Object.hasOwn(servers, server));
}

export async function handToWorker(thread: Thread): Promise<void> {
  const worker = remote(token.value, { graph: thread.graph });
  const [wasRunning, wasSealed] = [thread.isRunning.value, thread.view.latest.stored?.sealed];
  await thread.stop();
  try {
    await worker.importThread(await thread.export());
  } catch (error) {
    // The earlier try arrived, and only its reply was lost.
    if (!wasSealed || !hasCode(error, "thread_exists")) throw error;
  } finally {
    await thread.load();
  }
  if (wasRunning) await worker.start({ resume: {} }, { thread: thread.id });
  if (!connections.worker.backend.value) await connections.worker.open();
  await threadsOf.worker.refresh();
  switchTo("worker");
  await threadsOf.page.delete(thread.id);
}
