import { createWorker } from "waypost/worker";
import { approveAll, collector, configFor, TASK, THREAD } from "./agent.js";

const worker = createWorker({
  config: (env) => configFor(env.SERVERS_URL),
  graphs: ({ hub }) => ({ collector: collector(hub) }),
});

const ROUTES = new Map([
  ["POST /start", (agent) => agent.invoke(TASK, THREAD)],
  ["POST /approve", approveAll],
]);

export default {
  async fetch(request, env) {
    const route = ROUTES.get(`${request.method} ${new URL(request.url).pathname}`);
    if (!route) return new Response("POST to /start or /approve.\n", { status: 404 });
    const { status, text, interrupts } = await route(worker.agent(env));
    return Response.json({ status, text, interrupts });
  },
};
export const { WaypostThread, WaypostUser } = worker;
