import { memoryStore, START, StateGraph } from "waypost";

export const on = { thread: "t" };
export const [MINUTE, HOUR, DAY] = [60_000, 3_600_000, 86_400_000];
export const NEW_YEAR = Date.UTC(2030, 0, 1);

/** Stops the clock for the test `t`. Gives the function that moves it on. */
export function virtualClock(t, now = NEW_YEAR) {
  t.mock.timers.enable({ apis: ["Date"], now });
  return (ms) => t.mock.timers.tick(ms);
}

/** A graph whose `nodes` run side by side, and add what they give to the state's `log`. */
export function graphOf(nodes, options = {}) {
  const builder = new StateGraph({ log: "append", said: "replace" });
  for (const [name, work] of Object.entries(typeof nodes === "function" ? { only: nodes } : nodes)) {
    const node = async (state, ctx) => ({ log: [(await work(ctx, state)) ?? "nothing"] });
    builder.addNode(name, typeof work === "function" ? node : work).addEdge(START, name);
  }
  return builder.compile({ name: "g", ...options });
}

/** The same store as another process has it: nothing in memory is shared with this one's users. */
export const elsewhere = (store) => ({ ...store });

export const keysOf = async (store, prefix = "") => (await store.list(prefix)).map(([key]) => key);

export const waitsOf = ({ interrupts }) =>
  interrupts.map(({ kind, name, until }) =>
    [kind, name, until && until - NEW_YEAR].filter((each) => each !== undefined),
  );

/** A store that says what was asked of it. */
export function countingStore(store = memoryStore()) {
  const counts = { entries: 0, commits: [] };
  return {
    counts,
    get(key) {
      counts.entries++;
      return store.get(key);
    },
    commit(change) {
      counts.commits.push(change);
      return store.commit(change);
    },
    async list(...page) {
      const entries = await store.list(...page);
      counts.entries += entries.length;
      return entries;
    },
  };
}
