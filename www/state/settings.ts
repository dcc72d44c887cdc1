import { type Signal, signal } from "@preact/signals";
import { attempt } from "../lib/attempt.ts";
import { EMPTY_CONFIG } from "./config-text.ts";

const FORMAT_VERSION = 1;

const keyOf = (name: string) => `waypost-console/${name}`;

/** A signal that is written through to `storage`, and follows what other tabs write there. */
function persisted<Value>(storage: Storage, name: string, initial: Value): Signal<Value> {
  const key = keyOf(name);
  const read = (): Value => {
    const record = attempt(() => JSON.parse(storage.getItem(key) ?? "null")).value;
    return record?.version === FORMAT_VERSION ? record.value : initial;
  };
  const state = signal(read());
  let stored = state.peek();
  state.subscribe((value) => {
    if (value !== stored) storage.setItem(key, JSON.stringify({ version: FORMAT_VERSION, value }));
    stored = value;
  });
  addEventListener("storage", (event) => {
    if (event.key === key) state.value = stored = read();
  });
  return state;
}

export type Place = "page" | "worker";

export const configText = persisted(localStorage, "config", EMPTY_CONFIG);
export const isConfigChange = ({ key }: StorageEvent) => key === keyOf("config");
export const theme = persisted<"light" | "dark" | null>(localStorage, "theme", null);
/** `<place>/<server>` for each login made here, since a status does not say whether there is one. */
export const logins = persisted<string[]>(localStorage, "logins", []);

// Secrets last only as long as the tab.
export const token = persisted(sessionStorage, "token", "");
export const secretValues = persisted<Record<string, string>>(sessionStorage, "secrets", {});
export const unsentTexts = persisted<Record<string, string>>(sessionStorage, "drafts", {});
export const place = persisted<Place>(sessionStorage, "place", "page");
