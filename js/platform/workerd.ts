import { waitUntil } from "cloudflare:workers";
import { type Runtime, webRuntime } from "./runtime.ts";

export const workerRuntime = (): Runtime => ({
  ...webRuntime,
  requestScoped: true,
  keepAlive: (task) => waitUntil(task),
});
