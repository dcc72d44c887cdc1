// The tarball in Chromium, through each bundler with its default settings and through none.

import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { extname, join } from "node:path";
import { test } from "node:test";
import { promisify } from "node:util";
import { createServer } from "vite";
import webpack from "webpack";
import { startBrowser } from "../support/browser.mjs";
import { serve } from "../support/common.mjs";
import { bin, project, runIn } from "../support/project.mjs";
import { IMPORTS, mainJob } from "./support/app.mjs";

const TYPES = { ".html": "text/html", ".wasm": "application/wasm" };
const BUILD = "/node_modules/waypost/dist/browser.js";

const PAGE = '<!doctype html><script type="module" src="/main.js"></script>';
const tells = (tell) => `job(config).catch((error) => error.message + " " + error.hint).then(${tell});`;
const SHOWS = tells("(said) => { document.title = said; }");
const APPS = {
  "a page": { "main.js": `${IMPORTS} ${SHOWS}` },
  "a Web Worker": {
    "main.js": `
      const worker = new Worker(new URL("./worker.js", import.meta.url), { type: "module" });
      worker.onmessage = ({ data }) => { document.title = data; };
      worker.onerror = ({ message }) => { document.title = "The worker failed: " + message; };`,
    "worker.js": `${IMPORTS} ${tells("(said) => postMessage(said)")}`,
  },
};

const serveFolder = (t, folder, headers) =>
  serve(t, async ({ url }, response) => {
    const path = join(folder, url === "/" ? "index.html" : url);
    const body = await readFile(path).catch(() => undefined);
    response
      .writeHead(body ? 200 : 404, { "content-type": TYPES[extname(path)] ?? "text/javascript", ...headers })
      .end(body);
  });

async function saidAt(t, url) {
  const tab = await (await startBrowser(t)).newPage();
  const failed = new Promise((_, reject) => tab.on("pageerror", reject));
  await tab.goto(url);
  await Promise.race([failed, tab.waitForFunction(() => document.title, undefined, { timeout: 0 })]);
  return tab.title();
}

/** With no bundler and no import map, the package is named by its file. */
const byPath = (files) => ({ ...files, "job.mjs": String(files["job.mjs"]).replace('"waypost"', `"${BUILD}"`) });

const WAYS = {
  async "Vite's dev server"(t, files) {
    const root = await project({ ...files, "index.html": PAGE });
    const vite = await createServer({ root, logLevel: "warn", server: { host: "127.0.0.1", port: 0 } });
    t.after(() => vite.close());
    return (await vite.listen()).resolvedUrls.local[0];
  },
  async "Vite's build"(t, files) {
    const root = await project({ ...files, "index.html": PAGE });
    await runIn(root, bin("vite"), "build");
    return serveFolder(t, join(root, "dist"));
  },
  async webpack(t, files) {
    const root = await project({ ...files, "dist/index.html": '<!doctype html><script src="/main.js"></script>' });
    const stats = await promisify(webpack)({
      mode: "production",
      context: root,
      entry: "./main.js",
      output: { path: join(root, "dist") },
    });
    const { errors, warnings } = stats.toJson({ all: false, errors: true, warnings: true });
    assert.deepEqual(
      [...errors, ...warnings].filter(({ message }) => !/size limit|performance rec/.test(message)),
      [],
    );
    return serveFolder(t, join(root, "dist"));
  },
  "no bundler": async (t, files) => serveFolder(t, await project({ ...byPath(files), "index.html": PAGE })),
};

for (const [way, start] of Object.entries(WAYS)) {
  for (const [place, app] of Object.entries(APPS)) {
    test(`${place}, with ${way}`, async (t) => {
      const { files, check } = await mainJob(t);
      check(await saidAt(t, await start(t, { ...files, ...app })));
    });
  }
}

test("under a CSP that lets the page fetch nothing from its own origin", async (t) => {
  async function saidWith(t, supply, scripts = "'self' 'wasm-unsafe-eval'") {
    const { files, config, check } = await mainJob(t);
    const root = await project({ ...byPath(files), "index.html": PAGE });
    const wasm = (await runIn(root, process.execPath, "-p", 'require.resolve("waypost/waypost.wasm")')).trim();
    const assets = await serveFolder(t, root, { "access-control-allow-origin": "*" });
    const source = supply({ url: assets + wasm.slice(wasm.indexOf("/node_modules")), bytes: readFileSync(wasm) });
    const main = `${IMPORTS} import { setWasmSource } from "${BUILD}"; ${source ? `setWasmSource(${source});` : ""} ${SHOWS}`;
    const reached = [assets, config.model.baseUrl, ...Object.values(config.mcpServers).map(({ url }) => url)];
    const policy = `default-src 'none'; script-src ${scripts}; connect-src ${reached.join(" ")}; require-trusted-types-for 'script'`;
    writeFileSync(join(root, "main.js"), main);
    return { check, said: await saidAt(t, await serveFolder(t, root, { "content-security-policy": policy })) };
  }
  const inline = ({ bytes }) => `Uint8Array.from(atob("${bytes.toString("base64")}"), (c) => c.charCodeAt())`;

  for (const [form, supply] of Object.entries({
    "an address": ({ url }) => `"${url}"`,
    bytes: inline,
    "a promised module": ({ url }) => `WebAssembly.compileStreaming(fetch("${url}"))`,
  })) {
    await t.test(`the wasm can be supplied as ${form}`, async (t) => {
      const { said, check } = await saidWith(t, supply);
      check(said);
    });
  }
  await t.test("the error says what is missing", async (t) => {
    assert.match((await saidWith(t, () => "")).said, /^the wasm could not be loaded: .*setWasmSource/);
    assert.match((await saidWith(t, inline, "'self'")).said, /^the wasm could not be loaded: .*Content Security/);
  });
});
