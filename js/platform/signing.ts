const DPOP = { name: "ECDSA", namedCurve: "P-256" };

const bytesOf = (text: string) => new TextEncoder().encode(text);
const base64url = (bytes: Uint8Array) =>
  btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(""))
    .replaceAll("+", "-")
    .replaceAll("/", "_")
    .replaceAll("=", "");

/** WebCrypto's parameters for a JOSE algorithm (RFC 7518), for importing and for signing alike. */
function parametersOf(alg: string) {
  const bits = Number(alg.slice(2));
  const name = { ES: "ECDSA", RS: "RSASSA-PKCS1-v1_5", PS: "RSA-PSS", Ed: "Ed25519" }[alg.slice(0, 2)] ?? alg;
  return { name, hash: `SHA-${bits}`, namedCurve: `P-${bits === 512 ? 521 : bits}`, saltLength: bits / 8 };
}

async function importKey(key: string, alg: string): Promise<CryptoKey> {
  try {
    if (key.startsWith("{"))
      return await crypto.subtle.importKey("jwk", JSON.parse(key), parametersOf(alg), false, ["sign"]);
    // An environment file often holds a PEM on one line, with "\n" spelled out.
    const der = Uint8Array.from(atob(key.replace(/-----[^-]+-----|\\n/g, "")), (char) => char.charCodeAt(0));
    return await crypto.subtle.importKey("pkcs8", der, parametersOf(alg), false, ["sign"]);
  } catch {
    // The cause could quote the key.
    throw new Error(`oauth.privateKey is not a JWK or a PKCS #8 PEM for ${alg}; check oauth.signingAlgorithm`);
  }
}

export async function generateKey(): Promise<string> {
  const { privateKey } = await crypto.subtle.generateKey(DPOP, true, ["sign"]);
  const { kty, crv, x, y, d } = await crypto.subtle.exportKey("jwk", privateKey);
  return JSON.stringify({ kty, crv, x, y, d });
}

export async function signJwt(key: string, header: string, claims: string): Promise<string> {
  const { alg } = JSON.parse(header);
  const signed = `${base64url(bytesOf(header))}.${base64url(bytesOf(claims))}`;
  const signature = await crypto.subtle.sign(parametersOf(alg), await importKey(key, alg), bytesOf(signed));
  return `${signed}.${base64url(new Uint8Array(signature))}`;
}
