// The agent, which is the same in the page and in the Worker.

import { createAgent, type Hub, tool } from "waypost";
import { fakeServer } from "waypost/testing";
import { z } from "zod";
import { pretendModel } from "./pretend-model.ts";

const shop = fakeServer({
  tools: {
    orders: {
      description: "Lists the customer's orders.",
      annotations: { readOnlyHint: true },
      run: () => [
        { order: 7, item: "Storm lantern", price: 40 },
        { order: 8, item: "Canvas tent", price: 320 },
      ],
    },
    // It is not marked as safe, so each call waits for an approval.
    refund: {
      description: "Refunds an order, or a part of it.",
      inputSchema: z.object({ order: z.number(), amount: z.number() }),
      run: ({ order, amount }) => `Refunded $${amount} for order ${order}.`,
    },
  },
});

/** Put your own server's address here, and leave out `hubOptions`. */
export const config = { mcpServers: { shop: { url: shop.url } } };
export const hubOptions = { fetch: shop.fetch };

export const shopAgent = (hub: Hub) =>
  createAgent({
    hub,
    // Or a real one, such as { provider: "ollama", model: "qwen3" }.
    model: pretendModel,
    system: "You help the customers of an outdoor shop.",
    tools: {
      // It has no `run`, so the page answers it.
      set_theme: tool({
        description: "Makes the page light or dark.",
        inputSchema: z.object({ theme: z.enum(["light", "dark"]) }),
      }),
    },
  });
