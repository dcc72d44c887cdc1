// Checking the JWT of a caller of the Worker (see `src/edge/authenticate.rs`) or of a gateway.

import { createRemoteJWKSet, errors, type JWTVerifyGetKey, jwtVerify } from "jose";
import { messageOf, WaypostError } from "./error.ts";

const CLOCK_TOLERANCE_S = 5;
const DISCOVERY_MS = 5000;

/** By the terms that they were fetched for. */
const keySets = new Map<string, JWTVerifyGetKey>();

async function discover(issuer: string): Promise<string> {
  const get = (url: string) => fetch(url, { signal: AbortSignal.timeout(DISCOVERY_MS), redirect: "manual" });
  const { origin, pathname } = new URL(issuer);
  const path = pathname.replace(/\/$/, "");
  let response = await get(`${origin}${path}/.well-known/openid-configuration`);
  // One that is no OpenID provider has the metadata of RFC 8414.
  if (response.status === 404) response = await get(`${origin}/.well-known/oauth-authorization-server${path}`);
  if (!response.ok) throw new Error(`its OpenID metadata answered HTTP ${response.status}`);
  return (await response.json()).jwks_uri;
}

/** Gives the JSON of its claims. `setting` is where the terms were written. */
export async function verifyJwt(token: string, terms: string, setting = "worker.jwt"): Promise<string> {
  const { issuer, audience, jwksUrl } = JSON.parse(terms);
  const key: JWTVerifyGetKey = async (...wanted) => {
    try {
      const keys = keySets.get(terms) ?? createRemoteJWKSet(new URL(jwksUrl ?? (await discover(issuer))));
      keySets.set(terms, keys);
      return await keys(...wanted);
    } catch (cause) {
      const faults = [errors.JWKSNoMatchingKey, errors.JWKSMultipleMatchingKeys, errors.JOSENotSupported];
      if (faults.some((fault) => cause instanceof fault)) throw cause;
      const message = `the keys of ${setting} could not be had: ${messageOf(cause)}`;
      throw new WaypostError({ code: "unreachable", message, hint: `Check ${setting}.jwksUrl.` });
    }
  };
  try {
    const claims = { issuer, audience, requiredClaims: ["exp", "sub"], clockTolerance: CLOCK_TOLERANCE_S };
    const { payload } = await jwtVerify(token, key, claims);
    const { sub } = payload;
    if (sub === "" && payload.common_name) throw new Error("it is a service token, which names no subject");
    if (typeof sub !== "string" || !sub || !sub.isWellFormed()) throw new Error("it names no subject");
    return JSON.stringify(payload);
  } catch (cause) {
    if (cause instanceof WaypostError) throw cause;
    const hint = `Send a current JWT from ${setting}.issuer, for ${setting}.audience.`;
    throw new WaypostError({ code: "unauthorized", message: `the JWT is refused: ${messageOf(cause)}`, hint });
  }
}
