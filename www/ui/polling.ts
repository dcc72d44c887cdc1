import { useEffect } from "preact/hooks";

/**
 * For what changes with no word to the page. `look` runs when the tab comes back into use, and again `everyMs` after
 * each look for as long as the tab is in sight.
 */
export function usePolling(look: () => Promise<unknown>, everyMs: number, inputs: unknown[]): void {
  useEffect(() => {
    const ended = new AbortController();
    let [timer, isLooking] = [0, false];
    async function poll() {
      if (isLooking) return;
      clearTimeout(timer);
      isLooking = true;
      if (!document.hidden) await look().catch(() => {});
      isLooking = false;
      if (!ended.signal.aborted) timer = setTimeout(poll, everyMs);
    }
    for (const event of ["focus", "online"]) addEventListener(event, poll, { signal: ended.signal });
    void poll();
    return () => {
      ended.abort();
      clearTimeout(timer);
    };
  }, inputs);
}
