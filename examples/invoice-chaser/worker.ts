import { createWorker } from "waypost/worker";
import { invoiceChaser } from "./chase.ts";
import { answer } from "./routes.ts";

type Env = { BILLING_URL: string; DAY_MS?: string };

// Each thread's alarm wakes it, so nothing here calls wake().
const worker = createWorker<Env>({
  config: (env) => ({ mcpServers: { billing: { url: env.BILLING_URL } } }),
  graphs: ({ hub, env }) => ({ chase: invoiceChaser(hub, Number(env.DAY_MS) || undefined) }),
});

export default {
  fetch: (request: Request, env: Env) => answer(request, worker.agent<{ invoice: string }>(env)),
};
export const { WaypostThread, WaypostUser } = worker;
