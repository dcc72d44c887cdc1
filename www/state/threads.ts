// The threads of one place.

import { computed, signal } from "@preact/signals";
import type { ThreadInfo } from "waypost";
import { AGENT } from "../../js/common/config.ts";
import { type Connection, connections } from "./connection.ts";
import { place } from "./settings.ts";
import { Thread } from "./thread.ts";

const PAGE = 100;

export class Threads {
  /** The latest first. */
  readonly listed = signal<ThreadInfo[]>();
  readonly error = signal<unknown>();
  readonly #connection: Connection;
  readonly #open = new Map<string, Thread>();
  readonly #unsent = new Map<string, Thread>();
  #listings = 0;

  constructor(connection: Connection) {
    this.#connection = connection;
  }

  async refresh(): Promise<void> {
    const listing = ++this.#listings;
    try {
      const all: ThreadInfo[] = [];
      for (let isMore = true; isMore; ) {
        const after = all.at(-1)?.thread;
        const page = await this.#connection.use(({ threads }) => threads.listThreads({ after, limit: PAGE }));
        all.push(...page);
        isMore = page.length === PAGE;
      }
      if (listing !== this.#listings) return;
      this.listed.value = all.sort((a, b) => (b.updatedAt ?? 0) - (a.updatedAt ?? 0));
      this.error.value = undefined;
    } catch (error) {
      this.error.value = error;
    }
  }

  /** The Worker's list is brought up to date a moment after a thread is, so what the thread itself says comes first. */
  latest(listed: ThreadInfo): ThreadInfo {
    const open = this.#open.get(listed.thread);
    if (open?.isRunning.value) return { ...listed, status: "running" };
    const stored = open?.view.value.stored;
    return stored && (stored.updatedAt ?? 0) > (listed.updatedAt ?? 0) ? stored : listed;
  }

  find(id: string): Thread | undefined {
    const listed = this.listed.value?.find(({ thread }) => thread === id);
    return this.#open.get(id) ?? (listed && this.#track(new Thread(this.#connection, listed.graph ?? AGENT, id)));
  }

  /** The thread that the next input to `graph` begins. */
  unsent(graph: string): Thread {
    const known = this.#unsent.get(graph);
    if (known && !known.isRunning.peek() && !known.view.latest.stored && this.#open.has(known.id)) return known;
    const thread = this.#track(new Thread(this.#connection, graph));
    this.#unsent.set(graph, thread);
    return thread;
  }

  #track(thread: Thread): Thread {
    this.#open.set(thread.id, thread);
    const { view, isRunning } = thread;
    // The list is read again when a run has begun its first node, and when it has ended.
    const hasBegun = computed(() => isRunning.value && view.value.visited.length > 0);
    const progress = computed(() => hasBegun.value || view.value.stored);
    progress.subscribe((isStored) => isStored && queueMicrotask(() => this.refresh()));
    return thread;
  }

  async delete(id: string): Promise<void> {
    const open = this.#open.get(id);
    await open?.stop();
    await this.#connection.use(({ threads }) => threads.deleteThread({ thread: id }));
    if (open) open.draft.value = "";
    this.#open.delete(id);
    await this.refresh();
  }
}

export const threadsOf = { page: new Threads(connections.page), worker: new Threads(connections.worker) };
export const threads = computed(() => threadsOf[place.value]);
