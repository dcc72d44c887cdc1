import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { startNotes } from "../../../examples/servers/notes.mjs";
import { startOrders } from "../../../examples/servers/orders.mjs";
import { scratch } from "../../support/common.mjs";
import { countThenNote, scriptedModel } from "../../support/model.mjs";
import { file } from "../../support/programs.mjs";

/** The example servers and a model. `files` has the job and its config, and `check` takes what the job said. */
export async function mainJob(t) {
  const data = scratch();
  const [orders, notes] = [await startOrders(join(data, "orders.db")), await startNotes(join(data, "notes"))];
  t.after(orders.close);
  t.after(notes.close);
  const mcpServers = { orders: { url: orders.url }, notes: { url: notes.url } };
  const config = { mcpServers, model: (await scriptedModel(t, countThenNote)).config };
  return {
    config,
    files: {
      "job.mjs": readFileSync(file("tests/package/support/job.mjs")),
      "config.mjs": `export default ${JSON.stringify(config)};`,
    },
    check(said) {
      assert.equal(said.trim(), "I noted 7 orders.");
      assert.equal(readFileSync(join(data, "notes/today.md"), "utf8"), "7 orders\n");
    },
  };
}

export const IMPORTS = 'import config from "./config.mjs"; import { job } from "./job.mjs";';
export const PRINTS = `${IMPORTS} console.log(await job(config));`;
