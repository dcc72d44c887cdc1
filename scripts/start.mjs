// `npm start`: the example servers in this process, and the Worker in workerd.

import { randomBytes } from "node:crypto";
import { join } from "node:path";
import { modelFromEnvironment } from "../examples/model.mjs";
import { ROOT } from "./shell.mjs";
import { startWorker } from "./worker.mjs";

/** Node 22 warns that SQLite is experimental when an example server loads it, which is nothing a user can act on. */
function hideSqliteWarning() {
  const printers = process.listeners("warning");
  process.removeAllListeners("warning").on("warning", (warning) => {
    if (warning.name === "ExperimentalWarning" && warning.message.startsWith("SQLite")) return;
    for (const print of printers) print(warning);
  });
}

export async function serve() {
  hideSqliteWarning();
  const { startExamples } = await import("../examples/servers/index.mjs");
  const model = modelFromEnvironment();
  const data = process.env.WAYPOST_DATA ?? join(ROOT, "examples/data");
  const { config } = await startExamples(data);
  const token = randomBytes(16).toString("base64url");
  const vars = {
    WAYPOST_CONFIG: JSON.stringify({ ...config, model, wireLog: true, worker: { ...config.worker, gateway: true } }),
    WAYPOST_TOKEN: token,
    // The page stores its config, so a model that has a key stays with the Worker.
    PAGE_CONFIG: JSON.stringify({ ...config, model: model?.apiKey ? undefined : model }),
  };
  const worker = await startWorker({
    vars,
    wrapper: join(ROOT, "scripts/start-front.mjs"),
    storage: join(data, "worker"),
    port: Number(process.env.PORT ?? 8787),
  });
  // A fragment is never sent to a server, and the page takes it out of the address bar.
  const address = `${worker.origin}/#token=${token}`;
  console.log(`\nWaypost is running. Open this address, and press Ctrl-C to stop:\n\n${address}\n`);
}
