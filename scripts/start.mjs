// `npm start`: the example servers in this process, and the Worker in workerd.

import { join } from "node:path";
import { modelFromEnvironment } from "../examples/model.mjs";
import { startExamples } from "../examples/servers/index.mjs";
import { ROOT } from "./shell.mjs";
import { startWorker } from "./worker.mjs";

export async function serve() {
  const model = modelFromEnvironment();
  const data = process.env.WAYPOST_DATA ?? join(ROOT, "examples/data");
  const { config } = await startExamples(data);
  const token = crypto.randomUUID();
  const vars = { WAYPOST_CONFIG: JSON.stringify({ ...config, model }), WAYPOST_TOKEN: token };
  const worker = await startWorker({ vars, storage: join(data, "worker"), port: Number(process.env.PORT ?? 8787) });
  // A fragment is never sent to a server, and the page takes it out of the address bar.
  // The address is printed, so a model that has a key stays with the Worker.
  const invitation = { token, config: { ...config, model: model?.apiKey ? undefined : model } };
  const fragment = Buffer.from(JSON.stringify(invitation)).toString("base64url");
  console.log(`\nWaypost is running. Open this address, and press Ctrl-C to stop:\n\n${worker.origin}/#${fragment}\n`);
}
