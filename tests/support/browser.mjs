import { readFile } from "node:fs/promises";
import { extname } from "node:path";
import { chromium } from "playwright-core";
import { serve } from "./common.mjs";
import { file } from "./programs.mjs";

const TYPES = {
  ".js": "text/javascript",
  ".mjs": "text/javascript",
  ".wasm": "application/wasm",
  ".html": "text/html",
};
const IMPORTS = {
  waypost: "/dist/browser.js",
  "waypost/hub": "/dist/hub-browser.js",
  "waypost/code": "/dist/code-browser.js",
  "waypost/gateway": "/dist/gateway.js",
  "waypost/testing": "/dist/testing.js",
};
const BLANK = `<!doctype html><script type="importmap">${JSON.stringify({ imports: IMPORTS })}</script>`;
/** With no graphics card Chromium would emulate one, for a seventh of all its time. */
const NO_GPU = ["--disable-gpu", "--disable-software-rasterizer"];

/** A browser profile that lasts as long as the test `t`, and can find no host but loopback. */
export async function startBrowser(t) {
  const args = [
    ...NO_GPU,
    "--disable-quic",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost",
  ];
  const browser = await chromium.launch({ executablePath: process.env.WAYPOST_CHROMIUM, args });
  t.after(() => browser.close());
  return browser.newContext();
}

/** Serves an empty page that can import the package with no bundler, and the tests' own modules. */
export function servePages(t) {
  return serve(t, async (request, response) => {
    const { pathname } = new URL(request.url, "http://localhost");
    const isFile = /^\/(dist|tests)\//.test(pathname);
    const body = isFile ? await readFile(file(pathname.slice(1))).catch(() => "") : BLANK;
    response.writeHead(body ? 200 : 404, { "content-type": TYPES[extname(pathname)] ?? "text/html" }).end(body);
  });
}

/** Calls a function of `tests/runtimes/scenarios.mjs` inside the page. */
export const inPage = (page, name, input) =>
  page.evaluate(async ([name, input]) => (await import("/tests/runtimes/scenarios.mjs"))[name](input), [name, input]);
