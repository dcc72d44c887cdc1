// Stands in front of the Worker, to enforce what local workerd does not and to cause what a test cannot ask for.

import Worker, { WaypostThread as Thread, WaypostUser } from "../../dist/worker/index.js";

const SUBREQUESTS = 50;
const [send, fillRandom] = [fetch, crypto.getRandomValues.bind(crypto)];
const seen = { sent: 0, most: 0, total: 0, alarms: 0 };
const timers = new Set();
let traps = false;

globalThis.fetch = (...request) => {
  seen.most = Math.max(seen.most, ++seen.sent);
  seen.total++;
  return seen.sent > SUBREQUESTS ? Promise.reject(new Error("Too many subrequests.")) : send(...request);
};

const [set, clear] = [setTimeout, clearTimeout];
globalThis.setTimeout = (work, ms) => {
  const timer = set(() => timers.delete(timer) && work(), ms);
  timers.add(timer);
  return timer;
};
globalThis.clearTimeout = (timer) => timers.delete(timer) && clear(timer);

// A panic is a trap, and this is what one looks like from outside the wasm.
crypto.getRandomValues = (bytes) => {
  if (!traps) return fillRandom(bytes);
  traps = false;
  throw new WebAssembly.RuntimeError("unreachable");
};

export class WaypostThread {
  constructor(ctx, env) {
    Object.assign(this, { ctx, inner: new Thread(ctx, env) });
  }

  async fetch(request) {
    if (new URL(request.url).pathname === "/inspect") {
      const tables = this.ctx.storage.sql.exec("SELECT name FROM sqlite_master WHERE name = 'waypost'").toArray();
      const { longest } = tables[0]
        ? this.ctx.storage.sql.exec("SELECT max(length(CAST(value AS BLOB))) AS longest FROM waypost").one()
        : {};
      return Response.json({ longest, alarm: await this.ctx.storage.getAlarm() });
    }
    seen.sent = 0;
    return this.inner.fetch(request);
  }

  alarm() {
    seen.sent = 0;
    seen.alarms++;
    return this.inner.alarm();
  }
}

export { WaypostUser };

export default {
  fetch(request, env, ctx) {
    const { pathname, searchParams } = new URL(request.url);
    if (pathname === "/platform") return Response.json({ ...seen, timers: timers.size });
    if (pathname === "/inspect") return env.THREADS.getByName(`token/${searchParams.get("thread")}`).fetch(request);
    traps = request.headers.has("x-trap");
    return new Worker(ctx, env).fetch(request);
  },
};
