import { signal } from "@preact/signals";
import { attempt } from "../lib/attempt.ts";
import { place } from "./settings.ts";

const read = () => attempt(() => location.hash.split("/").slice(1).map(decodeURIComponent)).value ?? [];

/** The segments of `#/view/item`. */
export const route = signal(read());

addEventListener("hashchange", () => {
  route.value = read();
});

export const href = (...segments: string[]) => `#/${segments.map(encodeURIComponent).join("/")}`;

const latest = new Map<string | undefined, string[]>();
route.subscribe((segments) => latest.set(segments[0], segments));

/** Where the user last was in another view. */
export const lastRouteIn = (view: string) => (view === route.value[0] ? undefined : latest.get(view));

/** For when what a route names is gone. */
export const forgetRoutes = () => latest.clear();

export function go(...segments: string[]): void {
  location.hash = href(...segments);
  route.value = segments;
}

/** The address says where the console runs, so that a link to a thread on the Worker opens in any tab. */
export function keepPlaceInAddress(): void {
  if (new URLSearchParams(location.search).get("on") === "worker") place.value = "worker";
  place.subscribe((to) =>
    history.replaceState(null, "", location.pathname + (to === "worker" ? "?on=worker" : "") + location.hash),
  );
}
