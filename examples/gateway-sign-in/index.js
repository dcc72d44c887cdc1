// A gateway that MCP clients sign in to, with Cloudflare's OAuth provider as its authorization server.

import { getOAuthApi, OAuthProvider } from "@cloudflare/workers-oauth-provider";
import { createWorker } from "waypost/worker";
import { authorizePage } from "./consent.js";
import { personOf } from "./people.js";

/** Where a user's own login to a server comes back to. A browser opens it, and has no token. */
const LOGIN_CALLBACK = "/mcp/oauth/callback";

const isCallback = (request) => new URL(request.url).pathname === LOGIN_CALLBACK;

const providerOptions = (env) => ({
  apiRoute: "/mcp",
  apiHandler: worker,
  defaultHandler: { fetch: authorizePage },
  authorizeEndpoint: "/authorize",
  tokenEndpoint: "/token",
  clientRegistrationEndpoint: "/register",
  clientIdMetadataDocumentEnabled: true,
  // The provider refuses a token that was issued for any other resource.
  resourceMetadata: { resource: `${env.ORIGIN}/mcp`, authorization_servers: [env.ORIGIN] },
});

const worker = createWorker({
  async authenticate(request, env) {
    if (isCallback(request)) return personOf(request, env);
    const token = request.headers.get("authorization")?.replace(/^bearer /i, "") ?? "";
    const granted = await getOAuthApi(providerOptions(env), env).unwrapToken(token);
    return granted && { id: granted.userId, claims: { scope: granted.scope } };
  },
});

export const { WaypostThread, WaypostUser } = worker;

export default {
  fetch: (request, env, context) =>
    (isCallback(request) ? worker : new OAuthProvider(providerOptions(env))).fetch(request, env, context),
};
