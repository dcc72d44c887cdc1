// Who is at the browser. This asks for a name and a password; put your own sign-in in its place.

const digest = (text) => crypto.subtle.digest("SHA-256", new TextEncoder().encode(text));

/** The secret `PEOPLE` has one `name:password` on each line. */
export async function personOf(request, env) {
  const given = await digest(request.headers.get("authorization") ?? "");
  for (const line of env.PEOPLE.split(/\r?\n/).filter((line) => line.includes(":"))) {
    const header = `Basic ${new TextEncoder().encode(line).toBase64()}`;
    if (crypto.subtle.timingSafeEqual(given, await digest(header))) return { id: line.split(":")[0] };
  }
}

export const askToSignIn = () =>
  new Response("Sign in.", { status: 401, headers: { "www-authenticate": 'Basic realm="gateway", charset="UTF-8"' } });
