type Values = { state: Record<string, unknown>; grown?: string[] };

/** Gives a function that makes each `values` event of one run whole: see `State::changes` in the core. */
export function completing(): (event: Values) => void {
  const lists = new Map<string, unknown[]>();
  return (event) => {
    for (const [key, value] of Object.entries(event.state)) {
      if (!Array.isArray(value)) continue;
      const list = (event.grown?.includes(key) ? (lists.get(key) as unknown[]) : []).concat(value);
      lists.set(key, list);
      // The reader may sort or shorten what it is given.
      event.state[key] = list.slice();
    }
    delete event.grown;
  };
}
