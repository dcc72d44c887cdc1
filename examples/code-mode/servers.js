// Serves `shop.js` at /crm and /billing, to programs and pages on this computer.

import { serve } from "waypost/node";
import { fakeServer } from "waypost/testing";
import { shop } from "./shop.js";

const servers = new Map(Object.entries(shop(console.log)).map(([name, tools]) => [`/${name}`, fakeServer({ tools })]));

async function answer(request) {
  const server = servers.get(new URL(request.url).pathname);
  if (!server) return new Response(null, { status: 404 });
  if (request.method !== "POST") return new Response(null, { status: request.method === "OPTIONS" ? 204 : 405 });
  return server.fetch(server.url, { method: "POST", body: await request.text() });
}

async function fetch(request) {
  const [response, origin] = [await answer(request), request.headers.get("origin") ?? ""];
  if (/^http:\/\/(localhost|127\.0\.0\.1):\d+$/.test(origin)) {
    response.headers.set("access-control-allow-origin", origin);
    response.headers.set("access-control-allow-headers", "*");
  }
  return response;
}

const { url } = await serve({ fetch }, { port: Number(process.env.PORT ?? 3000) });
console.log(`listening at ${url}`);
