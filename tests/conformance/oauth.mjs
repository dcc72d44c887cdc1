// The part of the conformance client that plays the operator, who writes the config, and the person, who logs in.

const GRANTS = {
  "auth/client-credentials-basic": "client_credentials",
  "auth/client-credentials-jwt": "client_credentials",
  "auth/wif-jwt-bearer": "jwt_bearer",
  "auth/enterprise-managed-authorization": "enterprise",
};

export async function oauthFor(scenario, given, url) {
  // The suite fetches a client id of this form in another scenario, so only this one gets it.
  if (scenario === "auth/basic-cimd")
    return { clientMetadataUrl: "https://conformance-test.local/client-metadata.json" };
  if (scenario.startsWith("auth/dpop")) return { dpop: true };
  if (!given.client_id) return;
  // Whoever holds credentials knows who issued them, but the suite does not say.
  const published = await (await fetch(new URL("/.well-known/oauth-protected-resource/mcp", url))).json();
  return {
    grant: GRANTS[scenario],
    issuer: published.authorization_servers[0],
    clientId: given.client_id,
    clientSecret: given.client_secret,
    privateKey: given.private_key_pem,
    signingAlgorithm: given.signing_algorithm,
    assertion: given.valid_jwt ?? given.idp_id_token,
    idpTokenUrl: given.idp_token_endpoint,
    idpClientId: given.idp_client_id,
  };
}

/** Logs in as often as the hub asks: bounding that is the hub's job. */
export async function listAndCall(hub) {
  for (;;) {
    try {
      await hub.call("test-tool");
      return await hub.call("test-tool");
    } catch (error) {
      // Some scenarios pass only if the client refuses to go on.
      if (error.code !== "login_required") return console.error(error.message);
    }
    try {
      const { url } = await hub.login("server");
      await hub.finishLogin((await fetch(url, { redirect: "manual" })).headers.get("location"));
    } catch (error) {
      return console.error(error.message);
    }
  }
}
