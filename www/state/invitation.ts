// An address can sign in to the Worker by its fragment. `npm start` prints one of the form `#token=…`.

import { attempt } from "../lib/attempt.ts";
import { readPasted, withAddition } from "./config-text.ts";
import { connections } from "./connection.ts";
import { configText, place } from "./settings.ts";

interface Invitation {
  token: string;
  config?: object;
}

/** The long form of the fragment is an invitation's JSON in base64url. */
function decode(fragment: string): Invitation | undefined {
  const base64 = fragment.replaceAll("-", "+").replaceAll("_", "/");
  const bytes = () => Uint8Array.from(atob(base64), (character) => character.charCodeAt(0));
  const invitation = attempt(() => JSON.parse(new TextDecoder().decode(bytes()))).value;
  return typeof invitation?.token === "string" ? invitation : undefined;
}

function takeFromAddress(): Invitation | undefined {
  const [, token, encoded] = location.hash.match(/^#(?:token=(.+)|([\w-]+))$/) ?? [];
  if (token || encoded) history.replaceState(null, "", location.pathname + location.search);
  if (token) return { token };
  return encoded ? decode(encoded) : undefined;
}

/** Only the Worker of `npm start` offers one. */
async function offeredConfig(token: string): Promise<object | undefined> {
  const response = await fetch("page-config.json", { headers: { authorization: `Bearer ${token}` } });
  return response.ok ? response.json() : undefined;
}

export async function acceptInvitation(): Promise<void> {
  const invitation = takeFromAddress();
  if (!invitation) return;
  const { token } = invitation;
  place.value = "worker";
  try {
    // Anyone can make such a link, so its config counts only once the Worker has taken its token.
    await connections.worker.open({ token });
    const config = invitation.config ?? (await offeredConfig(token));
    if (!config) return;
    configText.value = withAddition(configText.value, readPasted(JSON.stringify(config)));
    const { page } = connections;
    if (page.backend.value || page.isOpening.value) void page.reopen();
  } catch (error) {
    connections.worker.error.value = error;
  }
}
