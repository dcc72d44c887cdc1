// The page on which a person lets one client use the gateway for them. Anyone can register a client, so each is asked about.

import { AuthorizationError, CimdFetchError } from "@cloudflare/workers-oauth-provider";
import { askToSignIn, personOf } from "./people.js";

const ENTITIES = { "&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;" };

/** A client chooses its own name, so every value is written as text. */
const html = (parts, ...values) =>
  String.raw({ raw: parts }, ...values.map((value) => value.replace(/[&<>"]/g, (sign) => ENTITIES[sign])));

async function ask(request, oauth, person) {
  const wanted = await oauth.parseAuthRequest(request);
  const client = await oauth.describeConsent(wanted);
  const { handle, headers } = await oauth.beginConsent(wanted);
  const source = client.clientDomain ? `comes from ${client.clientDomain}` : "gave itself this name";
  const place = client.redirectIsLoopback ? "a program on this computer" : client.redirectHost;
  headers.set("content-type", "text/html; charset=utf-8");
  const page = html`<!doctype html>
<title>Use your tools?</title>
<h1>${client.clientName} wants to use your tools</h1>
<p>It ${source}, and would act as ${person.id}. The key goes to ${place} (${client.redirectHost}).
Agree only if you have just asked it to connect.</p>
<form method="post">
  <input type="hidden" name="handle" value="${handle}">
  <button name="answer" value="yes">Agree</button>
  <button name="answer" value="no">Refuse</button>
</form>`;
  return new Response(page, { headers });
}

async function takeAnswer(request, oauth, person) {
  const { handle = "", answer } = Object.fromEntries(await request.formData());
  if (answer !== "yes") return new Response(null, { status: 302, ...(await oauth.denyConsent(request, handle)) });
  const { request: wanted, headers } = await oauth.approveConsent(request, handle);
  const grant = { request: wanted, userId: person.id, scope: wanted.scope, metadata: {}, props: {} };
  headers.set("location", (await oauth.completeAuthorization(grant)).redirectTo);
  return new Response(null, { status: 302, headers });
}

export async function authorizePage(request, env) {
  if (new URL(request.url).pathname !== "/authorize") return new Response("Not found.", { status: 404 });
  const person = await personOf(request, env);
  if (!person) return askToSignIn();
  try {
    return await (request.method === "POST" ? takeAnswer : ask)(request, env.OAUTH_PROVIDER, person);
  } catch (error) {
    if (!(error instanceof AuthorizationError || error instanceof CimdFetchError)) throw error;
    return new Response("This request cannot be used. Connect again from your MCP client.", { status: 400 });
  }
}
