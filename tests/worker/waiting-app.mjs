// A Worker whose one graph does what its input says.

import { START, StateGraph } from "waypost";
import { createWorker } from "waypost/worker";

async function obey({ steps }, ctx) {
  const log = [];
  for (const [verb, what, timeoutMs] of steps) {
    if (verb === "sleep") await ctx.sleep(what);
    if (verb === "wait") log.push((await ctx.waitFor(what, { timeoutMs })) ?? "timeout");
    if (verb === "ask") log.push(await ctx.interrupt());
    if (verb === "call") await ctx.call(`s__${what}`);
    if (verb === "say") log.push(what ?? ctx.context.who);
    if (verb === "fail") throw new Error("it failed");
  }
  return { log };
}

const flow = (hub) =>
  new StateGraph({ steps: "replace", log: "append" }).addNode("obey", obey).addEdge(START, "obey").compile({ hub });

const worker = createWorker({
  graphs: ({ hub, env }) => ({ [env.GRAPH ?? "flow"]: flow(hub), other: flow(hub) }),
  authenticate: (request) => ({ id: request.headers.get("authorization").slice("Bearer ".length) }),
  authorize: ({ user, event, schedule }) => user.id !== "guest" || (event !== "paid" && !schedule),
  context: ({ user }) => ({ who: user.id }),
});
export default worker;
export const { WaypostThread, WaypostUser } = worker;
