import { createWorker } from "waypost/worker";
import { config, hubOptions, shopAgent } from "./src/agent.ts";

const worker = createWorker<{ PAGE_ORIGIN?: string }>({
  config: (env) => ({ ...config, worker: { origins: [env.PAGE_ORIGIN ?? "http://localhost:5173"] } }),
  hubOptions,
  graphs: ({ hub }) => ({ agent: shopAgent(hub) }),
  // A pretend sign-in, in which everyone is the same customer. Do not deploy it as it is.
  authenticate: () => ({ id: "customer" }),
});

export default worker;
export const { WaypostThread, WaypostUser } = worker;
