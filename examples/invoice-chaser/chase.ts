import { END, type Hub, START, StateGraph } from "waypost";

const DAY_MS = 86_400_000;

/** Waits for `paid`, reminds after three days, and escalates after ten. A shorter `dayMs` is for trying it out. */
export function invoiceChaser(hub: Hub, dayMs = DAY_MS) {
  return new StateGraph({ invoice: "replace", payment: "replace", outcome: "replace" })
    .addNode("chase", async ({ invoice }, ctx) => {
      let payment = await ctx.waitFor("paid", { timeoutMs: 3 * dayMs });
      if (payment === undefined) {
        await ctx.call("billing__remind", { invoice });
        payment = await ctx.waitFor("paid", { timeoutMs: 7 * dayMs });
      }
      if (payment !== undefined) return { payment, outcome: "paid" };
      await ctx.call("billing__escalate", { invoice });
      return { outcome: "escalated" };
    })
    .addEdge(START, "chase")
    .addEdge("chase", END)
    .compile({ hub, name: "chase" });
}
