import { signal } from "@preact/signals";
import { attempt } from "../lib/attempt.ts";

const read = () => attempt(() => location.hash.split("/").slice(1).map(decodeURIComponent)).value ?? [];

/** The segments of `#/view/item`. */
export const route = signal(read());

addEventListener("hashchange", () => {
  route.value = read();
});

export const href = (...segments: string[]) => `#/${segments.map(encodeURIComponent).join("/")}`;

export function go(...segments: string[]): void {
  location.hash = href(...segments);
  route.value = segments;
}
