import { useAsyncComputed } from "@preact/signals";
import type { Backend } from "../state/backend.ts";
import { current } from "../state/connection.ts";

/** What `list` gives, asked again whenever the servers may list something else. */
export function useListing<Item>(list: (hub: Backend["hub"]) => Promise<Item[]>) {
  const listing = useAsyncComputed(() => {
    const { backend, revision } = current.value;
    void revision.value;
    return backend.value && list(backend.value.hub);
  });
  return { items: listing.value, error: listing.error.value };
}
