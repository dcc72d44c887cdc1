// Each of these starts a runtime, and gives a function that runs one of `runtimes/scenarios.mjs` inside it.

import * as scenarios from "../runtimes/scenarios.mjs";
import { inPage, servePages, startBrowser } from "./browser.mjs";
import { startBundledWorker } from "./bundled-worker.mjs";
import { startFirefox } from "./firefox.mjs";

async function workerd(t) {
  const durableObjects = { STORES: { className: "Stores", useSQLite: true } };
  const origin = await startBundledWorker(t, "tests/runtimes/worker.mjs", { durableObjects });
  return async (name, input = {}) => {
    const response = await fetch(`${origin}/${name}`, { method: "POST", body: JSON.stringify(input) });
    if (!response.ok) throw new Error(await response.text());
    return response.json();
  };
}

const inBrowser = (start) => async (t) => {
  const page = await (await start(t)).newPage();
  await page.goto(await servePages(t));
  return (name, input) => inPage(page, name, input);
};

const chromium = inBrowser(startBrowser);
export const firefox = inBrowser(startFirefox);

export const RUNTIMES = { node: () => (name, input) => ({ ...scenarios })[name](input), workerd, chromium };
