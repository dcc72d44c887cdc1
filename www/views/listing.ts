import { useAsyncComputed } from "@preact/signals";
import { hasCode } from "../lib/errors.ts";
import type { Backend } from "../state/backend.ts";
import { current } from "../state/connection.ts";

/**
 * What `list` gives for each server, asked again whenever they may list something else. Each is asked by itself, since
 * the hub passes over one that fails.
 */
export function useListing<Item>(list: (hub: Backend["hub"], only: { server: string }) => Promise<Item[]>) {
  const listing = useAsyncComputed(async () => {
    const { backend, revision, servers } = current.value;
    const [hub] = [backend.value?.hub, revision.value];
    const ready = Object.entries(servers.peek()).filter(([, { state }]) => state === "ready");
    // Replicas list the same.
    const groups = [...Map.groupBy(ready, ([name, { replicaOf }]) => replicaOf ?? name).values()];
    return hub && Promise.allSettled(groups.map(([[server = ""] = []]) => list(hub, { server })));
  });
  const failures = listing.value?.flatMap((each) => (each.status === "rejected" ? [each.reason] : [])) ?? [];
  return {
    items: listing.value?.flatMap((each) => (each.status === "fulfilled" ? each.value : [])),
    errors: failures.filter((error) => !hasCode(error, "forbidden")),
  };
}
