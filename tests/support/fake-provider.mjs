// An authorization server written by hand, with an MCP server behind it. Its refresh tokens rotate and work once.

import { createHash } from "node:crypto";
import { allowPages, bodyOf, serve } from "./common.mjs";
import { fakeServer } from "./fake-server.mjs";

export const redirectUrl = "http://127.0.0.1/callback";

/** Logs in as a person would, who agrees at once. Gives the address that they come back to. */
export const callbackOf = async ({ url }) => (await fetch(url, { redirect: "manual" })).headers.get("location");
export const logIn = async (hub, server = "s") => hub.finishLogin(await callbackOf(await hub.login(server)));

/**
 * `metadata` and `published` change the two documents, `issue` changes a token reply, and `on` may answer a request
 * to the provider itself. `guards` says which MCP requests need a token, and may give a scope for them.
 */
export async function protectedServer(
  t,
  { metadata, published, issue = (reply) => reply, on, guards = () => true, cors = allowPages, version } = {},
) {
  const provider = { seen: [], tokens: new Map(), grants: new Map(), clients: new Set(), secrets: [] };
  provider.requests = (path, grant) =>
    provider.seen.filter((x) => x.path === path && (!grant || x.form.grant_type === grant));
  const fresh = (kind) => provider.secrets[provider.secrets.push(`${kind}-${crypto.randomUUID()}`) - 1];

  function token({ form, headers }) {
    if (!provider.clients.has(form.client_id) && !headers.authorization) return [401, { error: "invalid_client" }];
    const spent = form.code ?? form.refresh_token;
    const grant = spent ? provider.grants.get(spent) : form;
    const proof = form.code && createHash("sha256").update(form.code_verifier).digest("base64url");
    if (!grant || proof !== grant.code_challenge) return [400, { error: "invalid_grant" }];
    const reply = issue({ access_token: fresh("access"), refresh_token: fresh("refresh"), token_type: "Bearer" }, form);
    if (reply.refresh_token) provider.grants.delete(spent);
    provider.grants.set(reply.refresh_token, { scope: grant.scope });
    provider.tokens.set(reply.access_token, grant.scope ?? "");
    return [200, reply];
  }

  provider.issuer = await serve(t, async (request, response) => {
    if (cors(request, response)) return;
    const { pathname: path, searchParams } = new URL(request.url, provider.issuer);
    const form = Object.fromEntries(
      request.method === "GET" ? searchParams : new URLSearchParams(await bodyOf(request)),
    );
    const send = (status, body, headers) =>
      response.writeHead(status, headers).end(body?.constructor === Object ? JSON.stringify(body) : body);
    const x = { path, form, headers: request.headers, send, token: () => token(x) };
    provider.seen.push(x);
    if (await on?.(x)) return;
    if (path === "/token") return send(...token(x));
    if (path === "/revoke") return send(200);
    if (path === "/register") return send(201, { client_id: [...provider.clients.add(crypto.randomUUID())].at(-1) });
    if (path === "/authorize") {
      const code = fresh("code");
      provider.grants.set(code, form);
      return send(302, "", { location: `${form.redirect_uri}?${new URLSearchParams({ code, state: form.state })}` });
    }
    if (path !== "/.well-known/oauth-authorization-server") return send(404);
    const endpoints = { authorization: "authorize", token: "token", registration: "register", revocation: "revoke" };
    const named = Object.entries(endpoints).map(([name, path]) => [`${name}_endpoint`, `${provider.issuer}/${path}`]);
    send(200, {
      issuer: provider.issuer,
      ...Object.fromEntries(named),
      code_challenge_methods_supported: ["S256"],
      ...metadata?.(provider),
    });
  });

  function guard(x, { url }) {
    if (x.request.url.startsWith("/.well-known/"))
      return x.http(200, { resource: url, authorization_servers: [provider.issuer], ...published?.(x) });
    const [needed, scope] = [guards(x), provider.tokens.get(x.headers.authorization?.slice(7))];
    if (needed && scope === undefined)
      return x.http(401, `${x.headers.authorization} is no good`, { "www-authenticate": "Bearer" });
    const challenge = `Bearer error="insufficient_scope", scope="${needed}"`;
    return typeof needed === "string" && !scope.includes(needed) && x.http(403, "", { "www-authenticate": challenge });
  }
  return Object.assign(await fakeServer(t, { on: guard, cors, version }), { provider });
}
