// An MCP server behind Cloudflare's OAuth provider, at which everyone is let in.

import { OAuthProvider } from "@cloudflare/workers-oauth-provider";
import { createMcpHandler, McpServer } from "@modelcontextprotocol/server";

const apiHandler = {
  fetch(request, _, { props }) {
    const server = new McpServer({ name: "who", version: "1" });
    server.registerTool("whoami", {}, () => ({ content: [{ type: "text", text: props.user }] }));
    return createMcpHandler(() => server).fetch(request);
  },
};

const defaultHandler = {
  async fetch(incoming, { OAUTH_PROVIDER: provider }) {
    const request = await provider.parseAuthRequest(incoming);
    const grant = { request, userId: "demo", metadata: {}, scope: request.scope, props: { user: "demo" } };
    return Response.redirect((await provider.completeAuthorization(grant)).redirectTo);
  },
};

export default {
  fetch(request, env, context) {
    const { origin } = new URL(request.url);
    const endpoints = {
      authorizeEndpoint: "/authorize",
      tokenEndpoint: "/token",
      clientRegistrationEndpoint: "/register",
    };
    const resourceMetadata = { resource: `${origin}/mcp`, authorization_servers: [origin] };
    return new OAuthProvider({ apiRoute: "/mcp", apiHandler, defaultHandler, resourceMetadata, ...endpoints }).fetch(
      request,
      env,
      context,
    );
  },
};
