import { waitUntil } from "cloudflare:workers";
import { type Runtime, webRuntime } from "./runtime.ts";

export const workerRuntime = (env?: object): Runtime => ({
  ...webRuntime,
  env,
  requestScoped: true,
  keepAlive: (task) => waitUntil(task),
});
