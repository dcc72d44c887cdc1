// Each secret reaches only its own server or model, and no setting costs more than itself.

import assert from "node:assert/strict";
import { test } from "node:test";
import { until } from "../support/common.mjs";
import { fakeServer } from "../support/fake-server.mjs";
import { scriptedModel } from "../support/model.mjs";
import {
  button,
  callingNamed,
  consoleFor,
  field,
  gate,
  inspect,
  OLLAMA,
  paste,
  region,
  say,
  sees,
  status,
  submit,
  view,
} from "./console.mjs";

const tokenOf = (server) => server.seen.at(-1)?.headers.authorization;

async function addByUrl(page, values) {
  await button(page, "Add servers").first().click();
  await button(page, "By URL").click();
  for (const [name, value] of Object.entries(values)) await field(page, name).fill(value);
}

test("secrets and settings in the console", async (t) => {
  const { worker, open } = await consoleFor(t);

  await t.test("servers keep their own secrets, and a new tab asks for each by itself", async (t) => {
    const [page, servers] = [await open(t), await Promise.all(Array.from({ length: 6 }, () => fakeServer(t)))];
    const pasted = (at) => ({ url: servers[at].url, headers: { Authorization: "Bearer $" + "{TOKEN}" } });
    await paste(page, JSON.stringify({ one: pasted(0), two: pasted(1), open: { url: servers[5].url } }));
    await field(page, "Value of TOKEN, for one").fill("token-0");
    await field(page, "Value of TOKEN, for two").fill("token-1");
    await submit(page, "Add");
    for (const [at, Name] of [
      [2, "my-api"],
      [3, "my.api"],
      [4, "天气"],
    ]) {
      await addByUrl(page, { URL: servers[at].url, Name, "Bearer token": `token-${at}` });
      await submit(page, "Add");
    }
    assert.deepEqual(servers.map(tokenOf), [...[0, 1, 2, 3, 4].map((at) => `Bearer token-${at}`), undefined]);

    const [other, before] = [await page.context().newPage(), servers[2].seen.length];
    await other.goto(worker.origin);
    await sees(region(other, "open"), "Ready");
    await sees(region(other, "my-api"), "Needs a secret");
    await inspect(other, "missing-secret");
    await region(other, "two").getByLabel("Value of").fill("again");
    await button(region(other, "two"), "Connect").click();
    await sees(region(other, "two"), "Ready");
    await sees(region(other, "one"), "Needs a secret");
    assert.ok(servers[1].seen.some(({ headers }) => headers.authorization === "Bearer again"));
    assert.ok(servers[2].seen.slice(before).every(({ headers }) => headers.authorization === "Bearer token-2"));
  });

  await t.test("a model's key stays with its address, which may be typed without a scheme", async (t) => {
    const [page, first, second] = [
      await open(t),
      await scriptedModel(t, callingNamed),
      await scriptedModel(t, callingNamed),
    ];
    await view(page, "Chat");
    await button(page, "Name a model").click();
    await field(page, "Base URL").fill("not an address");
    await field(page, "Model").fill("mine");
    await button(page, "Save").click();
    await sees(page.getByRole("alert"), "The Base URL is not an address");
    await field(page, "Base URL").fill(first.config.baseUrl.replace("http://", ""));
    await field(page, "API key").fill("first-key");
    await submit(page, "Save");
    await say(page, "one");
    await sees(page, "You said one");

    const other = await page.context().newPage();
    await other.goto(page.url());
    await field(other, "Value of MODEL_API_KEY, for the model").waitFor();
    await other.close();

    await button(page, "Change the model").click();
    await field(page, "Base URL").fill(second.config.baseUrl);
    await submit(page, "Save");
    await say(page, "two");
    await sees(page, "You said two");
    assert.deepEqual(
      [first, second].map(({ requests }) => requests[0].headers.authorization),
      ["Bearer first-key", undefined],
    );
  });

  await t.test("the model dialog offers what Ollama has", async (t) => {
    const page = await open(t);
    const headers = { "access-control-allow-origin": "*" };
    await page.route(OLLAMA, (route) =>
      route.fulfill({ headers, json: { models: [{ name: "qwen3:8b" }, { name: "gemma3" }] } }),
    );
    await view(page, "Chat");
    await button(page, "Name a model").click();
    await button(page, "qwen3:8b").click();
    assert.deepEqual(
      [await page.getByRole("combobox").inputValue(), await field(page, "Model").inputValue()],
      ["ollama", "qwen3:8b"],
    );
    await inspect(page, "ollama");
  });

  await t.test("a cancelled edit undoes no later change, and a cancelled add adds nothing", async (t) => {
    const held = gate();
    const [page, server, slow] = [
      await open(t),
      await fakeServer(t),
      await fakeServer(t, { on: () => held.then(() => false) }),
    ];
    await button(page, "Edit config").click();
    await field(page, "Config").fill('{ "mcpServers": {} } // stale');
    await button(page, "Cancel").click();
    await addByUrl(page, { URL: server.url, Name: "kept" });
    await submit(page, "Add");
    await button(page, "Edit config").click();
    await submit(page, "Save");
    await sees(region(page, "kept"), "Ready");

    await addByUrl(page, { URL: slow.url, Name: "slow" });
    await button(page.getByRole("dialog"), "Add").click();
    await until(() => slow.seen.length > 0);
    await button(page, "Cancel").click();
    held.open();
    await until(() => slow.count("tools/list") > 0);
    await button(page, "Edit config").click();
    assert.doesNotMatch(await field(page, "Config").inputValue(), /slow/);
  });

  await t.test("a bad model, or a graph that has left the config, costs only its own threads", async (t) => {
    const mcpServers = { s: { url: (await fakeServer(t)).url } };
    const flow = { state: {}, nodes: { look: { tool: "s__read" } }, edges: [["START", "look"]] };
    const page = await open(t, { mcpServers, graphs: { flow } });
    await view(page, "Chat");
    await button(page, "Run").click();
    await status(page, "Done");
    await view(page, "Servers");
    await button(page, "Edit config").click();
    await field(page, "Config").fill(
      JSON.stringify({ mcpServers, model: { provider: "openai-compatible", model: "m", baseUrl: "x y" } }),
    );
    await submit(page, "Save");
    await view(page, "Chat");
    await page.reload();
    await sees(page.getByRole("alert"), /no graph "flow"/);
    await inspect(page, "chat-graph-gone");
    await button(page, "Delete the thread").click();
    await submit(page, "Delete");
    await sees(page.getByRole("alert"), "baseUrl");
    await button(page, "Change the model").waitFor();
    assert.equal(await field(page, "Threads").getByRole("link").count(), 0);
  });
});
