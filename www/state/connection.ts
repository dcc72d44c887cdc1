// The console's connection to a hub. There are two, one for each `Place`: a hub in this page, and the Worker's.

import { batch, computed, signal } from "@preact/signals";
import {
  type CallOptions,
  type ErrorData,
  type HubEvent,
  loginWithPopup,
  type ServerStatus,
  type Tool,
  type ToolChange,
} from "waypost";
import { warningWithServer } from "../../js/common/text.ts";
import { hasCode } from "../lib/errors.ts";
import { Activity } from "./activity.ts";
import type { Backend } from "./backend.ts";
import { openInPage } from "./page-backend.ts";
import { missingIn, type SecretValues } from "./secrets.ts";
import { configText, logins, type Place, place, secretValues, token } from "./settings.ts";
import { openOnWorker } from "./worker-backend.ts";

const MAX_WARNINGS = 20;
/** The servers are not asked again sooner than this. */
const FRESH_MS = 3000;

interface Settings {
  config?: string;
  secrets?: SecretValues;
  token?: string;
}

export const isSignedOut = (error: unknown) =>
  hasCode(error, "unauthorized") && (error as ErrorData).server === undefined;

export class Connection {
  readonly place: Place;
  readonly activity = new Activity();
  readonly backend = signal<Backend>();
  readonly error = signal<unknown>();
  readonly isOpening = signal(false);
  /** The servers that have answered, or failed to, while it opens. */
  readonly answered = signal<string[]>([]);
  readonly servers = signal<Record<string, ServerStatus>>({});
  readonly tools = signal<Tool[]>([]);
  readonly warnings = signal<string[]>([]);
  /** Rises when what the servers list may have changed. */
  readonly revision = signal(0);
  /** The secrets that the config needs, and that this tab lacks. */
  readonly missing = computed(() => (this.place === "page" ? missingIn(configText.value, secretValues.value) : []));
  readonly #inFlight = new Set<Promise<unknown>>();
  #attempts = 0;
  #checkedAt = 0;
  #isRefreshDue = false;
  #waking: AbortController | undefined;

  constructor(place: Place) {
    this.place = place;
  }

  /**
   * Connects with these settings, and keeps them if that works. If it does not, or `signal` is aborted first, it rejects
   * and nothing changes.
   */
  async open(settings: Settings = {}, signal?: AbortSignal): Promise<void> {
    const wanted = { config: configText.value, secrets: secretValues.value, token: token.value, ...settings };
    const [attempt, earlyWarnings] = [++this.#attempts, [] as string[]];
    let backend: Backend | undefined;
    const onEvent = (event: HubEvent) => {
      this.activity.handleEvent(event);
      if (backend && backend === this.backend.peek()) this.#handleEvent(event, backend);
      else if (event.type === "warning" && event.code !== "tool_changed") earlyWarnings.push(warningWithServer(event));
      else if (event.type === "state" && event.state !== "connecting")
        this.answered.value = [...this.answered.value, event.server];
    };
    this.isOpening.value = true;
    this.answered.value = [];
    const endAttempt = () => {
      if (attempt === this.#attempts) this.isOpening.value = false;
    };
    signal?.addEventListener("abort", endAttempt);
    try {
      const opened = await (this.place === "page"
        ? openInPage(wanted.config, wanted.secrets, onEvent)
        : openOnWorker(wanted.token, this.activity));
      const [tools, servers] = [await opened.hub.tools(), await opened.hub.status()];
      if (attempt !== this.#attempts || signal?.aborted) {
        void opened.hub.close?.();
        throw new Error("Another change overtook this one. Try again.");
      }
      const old = this.backend.value;
      this.#checkedAt = Date.now();
      this.#waking?.abort();
      this.#waking = new AbortController();
      opened.wake?.(this.#waking.signal);
      void Promise.allSettled(this.#inFlight).then(() => old?.hub.close?.());
      batch(() => {
        if (settings.config !== undefined) configText.value = settings.config;
        if (settings.secrets) secretValues.value = settings.secrets;
        if (settings.token !== undefined) token.value = settings.token;
        this.backend.value = backend = opened;
        this.error.value = undefined;
        this.tools.value = tools;
        this.servers.value = servers;
        this.warnings.value = [...new Set(earlyWarnings)].slice(0, MAX_WARNINGS);
      });
    } finally {
      endAttempt();
    }
  }

  /** Connects with the saved settings. No dialog is waiting to show a failure, so it goes to `error`. */
  reopen(): Promise<void> {
    const [opening, attempt] = [this.open(), this.#attempts];
    return opening.catch((error) => {
      if (attempt === this.#attempts) this.error.value = error;
    });
  }

  /** Runs `work` on the backend. If the settings change meanwhile, the old hub stays open until `work` has ended. */
  async use<Value>(work: (backend: Backend) => Promise<Value>): Promise<Value> {
    const backend = this.backend.peek();
    if (!backend) throw new Error("There is no connection yet.");
    const working = work(backend);
    this.#inFlight.add(working);
    try {
      return await working;
    } catch (error) {
      // The Worker no longer takes the token, so the console asks for another.
      if (this.place === "worker" && isSignedOut(error)) this.error.value = error;
      throw error;
    } finally {
      this.#inFlight.delete(working);
    }
  }

  /** Asks the servers how they are, since one that has gone, or is back, tells nobody. */
  async check({ isForced = false } = {}): Promise<void> {
    if (!isForced && Date.now() - this.#checkedAt < FRESH_MS) return;
    this.#checkedAt = Date.now();
    await this.use(({ hub }) => hub.refresh().then(() => this.#refresh(hub)));
  }

  /** Calls a tool as approved, since the person has just pressed its Call button. */
  call({ name, server }: Tool, args: object, options: CallOptions) {
    return this.use(async ({ hub, readActivity }) => {
      // A hub in the page reports its calls as events, so only the Worker's are recorded here.
      const activity = this.place === "worker" ? this.activity : undefined;
      const call = { name, server, trace: crypto.randomUUID() };
      activity?.begin(call);
      try {
        const result = await hub.call(name, args, { ...options, approved: true });
        activity?.end(call, { isError: result.isError });
        this.activity.explain(name, result);
        return result;
      } catch (error) {
        activity?.end(call, { error: error as Error });
        void this.#refresh(hub).catch(() => {});
        throw error;
      } finally {
        void readActivity?.();
      }
    });
  }

  async acceptTools(server: string, changes: ToolChange[]): Promise<void> {
    await this.use(({ hub }) => hub.acceptTools(server, changes).then(() => this.#refresh(hub)));
    this.revision.value++;
  }

  isLoggedIn(server: string): boolean {
    return logins.value.includes(`${this.place}/${server}`) && this.servers.value[server]?.state !== "login_required";
  }

  /** Must be called straight from a click, or the browser blocks the popup. */
  login(server: string, signal: AbortSignal): Promise<void> {
    return this.#changeLogin(server, true, ({ hub }) => loginWithPopup(hub, server, { signal }));
  }

  logout(server: string): Promise<void> {
    return this.#changeLogin(server, false, ({ hub }) => hub.logout(server));
  }

  async #changeLogin(server: string, isIn: boolean, change: (backend: Backend) => Promise<void>): Promise<void> {
    await this.use(change);
    const key = `${this.place}/${server}`;
    logins.value = [...logins.value.filter((login) => login !== key), ...(isIn ? [key] : [])];
    await this.use(({ hub }) => this.#refresh(hub));
    this.revision.value++;
  }

  async #refresh(hub: Backend["hub"]): Promise<void> {
    const [tools, servers] = [await hub.tools(), await hub.status()];
    if (hub !== this.backend.peek()?.hub) return;
    const states = (all: typeof servers) =>
      Object.values(all)
        .map(({ state }) => state)
        .join();
    batch(() => {
      const hasChanged = states(servers) !== states(this.servers.peek());
      this.tools.value = tools;
      this.servers.value = servers;
      if (hasChanged) this.revision.value++;
    });
  }

  #refreshAfterChange(hub: Backend["hub"]): void {
    this.#isRefreshDue = false;
    void this.#refresh(hub).catch(() => {});
  }

  #handleEvent(event: HubEvent, { hub }: Backend): void {
    if (
      event.type === "state" ||
      event.type === "breaker" ||
      (event.type === "warning" && event.code === "tool_changed")
    ) {
      // The server's card shows these, for as long as they hold.
      if (!this.#isRefreshDue) queueMicrotask(() => this.#refreshAfterChange(hub));
      this.#isRefreshDue = true;
    } else if (event.type === "warning") {
      this.warnings.value = [...new Set([...this.warnings.value, warningWithServer(event)])].slice(-MAX_WARNINGS);
    } else if (event.type === "list_changed") {
      this.revision.value++;
      void this.#refresh(hub).catch(() => {});
    }
  }
}

export const connections = { page: new Connection("page"), worker: new Connection("worker") };
export const current = computed(() => connections[place.value]);

/** Makes `to` the current place, and connects if that has not been tried. */
export function switchTo(to: Place): void {
  place.value = to;
  const { backend, error, isOpening } = connections[to];
  if (!backend.value && !error.value && !isOpening.value) void connections[to].reopen();
}
