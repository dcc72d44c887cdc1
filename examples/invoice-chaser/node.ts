import pg from "pg";
import { connect } from "waypost";
import { postgresStore, serve } from "waypost/node";
import { invoiceChaser } from "./chase.ts";
import { answer } from "./routes.ts";

const { DATABASE_URL, BILLING_URL = "", DAY_MS, PORT = "8787" } = process.env;

const store = postgresStore(new pg.Pool({ connectionString: DATABASE_URL }));
const hub = await connect({ mcpServers: { billing: { url: BILLING_URL } } }, { store });
const chaser = invoiceChaser(hub, Number(DAY_MS) || undefined);

const server = await serve({ fetch: (request) => answer(request, chaser) }, { port: Number(PORT) });
console.log(`listening at ${server.url}`);

// Any number of processes may do this. A run that is cut short here is taken up by the next.
const stopping = new AbortController();
process.once("SIGTERM", () => stopping.abort());
await chaser.wake({ signal: stopping.signal });
await server.close();
await hub.close();
process.exit();
