// The built Worker in workerd on loopback, set up as wrangler.toml says.

import { join } from "node:path";
import { convertV4MiniflareOptions, Miniflare } from "miniflare";
import { unstable_getMiniflareWorkerOptions } from "wrangler";
import { ROOT } from "./shell.mjs";

/** `worker` holds Miniflare's options for one Worker. `storage` is a folder for its Durable Objects. */
export async function startWorkerd(worker, { storage, port = 0, log } = {}) {
  const shared = { host: "127.0.0.1", port, cf: false, resourcePersistencePath: storage, handleStructuredLogs: log };
  const miniflare = new Miniflare(convertV4MiniflareOptions({ ...shared, workers: [worker] }));
  return { origin: (await miniflare.ready).origin, close: () => miniflare.dispose() };
}

/** `wrapper` is a module that stands in front of it, and `more` holds more of Miniflare's options. */
export function startWorker({ vars, wrapper, more, ...options }) {
  const { workerOptions, main } = unstable_getMiniflareWorkerOptions(join(ROOT, "wrangler.toml"));
  const modules = [
    ...(wrapper ? [{ type: "ESModule", path: wrapper }] : []),
    { type: "ESModule", path: main },
    { type: "CompiledWasm", path: join(ROOT, "dist/worker/index_bg.wasm") },
  ];
  return startWorkerd({ ...workerOptions, modules, modulesRoot: ROOT, bindings: vars, ...more }, options);
}
