// The address that `npm start` prints has the Worker's token and a config in its fragment.

import { attempt } from "../lib/attempt.ts";
import { readPasted, withAddition } from "./config-text.ts";
import { connections } from "./connection.ts";
import { configText, place } from "./settings.ts";

function takeFromAddress(): { token: string; config?: object } | undefined {
  if (!/^#[\w-]+$/.test(location.hash)) return;
  const base64 = location.hash.slice(1).replaceAll("-", "+").replaceAll("_", "/");
  history.replaceState(null, "", location.pathname);
  const bytes = () => Uint8Array.from(atob(base64), (character) => character.charCodeAt(0));
  const invitation = attempt(() => JSON.parse(new TextDecoder().decode(bytes()))).value;
  return typeof invitation?.token === "string" ? invitation : undefined;
}

export async function acceptInvitation(): Promise<void> {
  const { token, config } = takeFromAddress() ?? {};
  if (token === undefined) return;
  place.value = "worker";
  try {
    // Anyone can make such a link, so its config counts only once the Worker has taken its token.
    await connections.worker.open({ token });
    if (!config) return;
    configText.value = withAddition(configText.value, readPasted(JSON.stringify(config)));
    if (connections.page.backend.value) void connections.page.reopen();
  } catch (error) {
    connections.worker.error.value = error;
  }
}
