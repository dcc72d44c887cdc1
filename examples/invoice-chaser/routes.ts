import { WaypostError } from "waypost";
import type { invoiceChaser } from "./chase.ts";

type Chaser = ReturnType<typeof invoiceChaser>;

/** A local graph and a Worker's have these in common. */
interface Threads {
  invoke(...given: Parameters<Chaser["invoke"]>): Promise<unknown>;
  send(...given: Parameters<Chaser["send"]>): Promise<unknown>;
  getState(options: { thread: string }): Promise<{ status: string; state: unknown; interrupts: unknown[] }>;
}

/** `POST /invoices/7` begins to chase, `POST /invoices/7/paid` is the payment's webhook, and `GET` says how it stands. */
export async function answer(request: Request, chaser: Threads): Promise<Response> {
  const [, invoice, isPayment] = new URL(request.url).pathname.match(/^\/invoices\/(\w+)(\/paid)?$/) ?? [];
  if (!invoice) return new Response("Not found", { status: 404 });
  const thread = `invoice-${invoice}`;
  try {
    if (request.method === "POST" && isPayment) {
      const payment = (await request.json()) as { id: string };
      // A webhook may come twice.
      await chaser.send("paid", payment, { thread, idempotencyKey: payment.id });
    } else if (request.method === "POST") {
      await chaser.invoke({ invoice }, { thread });
    }
    const { status, state, interrupts } = await chaser.getState({ thread });
    return Response.json({ status, state, interrupts });
  } catch (error) {
    if (!(error instanceof WaypostError) || !/thread/.test(error.code)) throw error;
    // The payment is kept even if its invoice is not being chased yet.
    if (isPayment && error.code === "unknown_thread") return new Response(null, { status: 202 });
    return Response.json({ code: error.code }, { status: error.code === "unknown_thread" ? 404 : 409 });
  }
}
