// A user's Worker on the npm package.

import { DurableObject } from "cloudflare:workers";
import { durableObjectStore } from "waypost";
import * as scenarios from "./scenarios.mjs";

export class Stores extends DurableObject {
  contract() {
    return scenarios.contract(async () => {
      await this.ctx.storage.deleteAll();
      return durableObjectStore(this.ctx.storage);
    });
  }
}

export default {
  async fetch(request, env) {
    const name = new URL(request.url).pathname.slice(1);
    if (name === "durableContract") return Response.json(await env.STORES.getByName("store").contract());
    return Response.json(await { ...scenarios }[name](await request.json()));
  },
};
