// The system's own Firefox, driven by WebDriver BiDi. Playwright needs commands that its extended release lacks.

import { launch } from "puppeteer-core";

/** All but loopback goes to a proxy at which nothing listens. */
const OFFLINE = {
  "network.proxy.type": 1,
  "network.proxy.http": "127.0.0.1",
  "network.proxy.http_port": 2,
  "network.proxy.ssl": "127.0.0.1",
  "network.proxy.ssl_port": 2,
  "network.proxy.failover_direct": false,
  "network.proxy.allow_bypass": false,
  "network.trr.mode": 5,
};

/** A browser that lasts as long as the test `t`. */
export async function startFirefox(t) {
  const executablePath = process.env.WAYPOST_FIREFOX;
  const browser = await launch({
    browser: "firefox",
    executablePath,
    extraPrefsFirefox: OFFLINE,
    acceptInsecureCerts: true,
    defaultViewport: { width: 1280, height: 790 },
  });
  t.after(() => browser.close());
  return browser;
}
