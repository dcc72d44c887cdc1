// The console as the Worker serves it, in Chromium.

import assert from "node:assert/strict";
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import axe from "axe-core";
import { startBrowser } from "../support/browser.mjs";
import { TOKEN, workerFor } from "../support/worker.mjs";

const DESKTOP = { width: 1280, height: 790 };
const PHONE = { width: 360, height: 720 };
const LOOKS = [
  ["phone", PHONE, "dark"],
  ["desktop", DESKTOP, "light"],
];
export const OLLAMA = "http://localhost:11434/**";
const SCREENSHOTS = process.env.WAYPOST_SCREENSHOTS;

export const button = (scope, name) => scope.getByRole("button", { name, exact: true });
export const region = (scope, name) => scope.getByRole("region", { name, exact: true });
export const field = (scope, name) => scope.getByLabel(name, { exact: true });
export const sees = (scope, text) => scope.getByText(text).first().waitFor();
export const gone = (locator) => locator.waitFor({ state: "hidden" });
export const view = (page, name) => page.getByRole("navigation").getByRole("link", { name }).click();
export const choose = (page, name) => page.getByRole("main").getByRole("link", { name }).first().click();

export const status = (page, name) => page.locator(".thread-head").getByText(name, { exact: true }).waitFor();

export async function say(page, words) {
  // A reply shows a moment before its run has ended, and until then Enter does nothing.
  await button(page, "Send").waitFor();
  await field(page, "Message").fill(words);
  await page.keyboard.press("Enter");
}

export async function paste(page, text) {
  if (!(await page.getByRole("dialog").isVisible())) await button(page, "Add servers").click();
  await button(page, "Paste a config").click();
  await page.getByLabel("Config from").fill(text);
}

export async function submit(page, action) {
  await button(page.getByRole("dialog"), action).click();
  await gone(page.getByRole("dialog"));
}

/** A model's script: it calls the tools that the user names, and repeats what they gave. */
export function callingNamed(messages) {
  const { role, content } = messages.at(-1);
  if (role === "tool") return `It gave: ${content}`;
  return content.match(/\w+__\w+/g)?.map((tool) => [tool, { amount: 5, query: "sales" }]) ?? `You said ${content}`;
}

export const invitation = (token, config) => Buffer.from(JSON.stringify({ token, config })).toString("base64url");

/** A promise that the test resolves, to hold a server or a model at one point. */
export function gate() {
  const { promise, resolve } = Promise.withResolvers();
  return Object.assign(promise, { open: resolve });
}

/** A tab in a new profile. An exception in it, or a breach of its CSP, fails the test `t`. */
export async function tabFor(t, browser) {
  const context = await browser.newContext({ viewport: DESKTOP, permissions: ["clipboard-read", "clipboard-write"] });
  const [page, problems] = [await context.newPage(), []];
  // The model dialog looks for Ollama, and this computer's is not the tests' to ask.
  await context.route(OLLAMA, (route) => route.abort());
  page.on("pageerror", (error) => problems.push(error.stack));
  page.on(
    "console",
    (message) => /Content.Security.Policy|Trusted/.test(message.text()) && problems.push(message.text()),
  );
  t.after(async () => {
    await context.close();
    assert.deepEqual(problems, []);
  });
  return page;
}

/**
 * A Worker with `config`, and a way to open its console.
 * With a config of its own, that is opened as by `npm start`'s address, and switched to `place`.
 */
export async function consoleFor(t, config = { mcpServers: {} }) {
  const [worker, profile] = await Promise.all([workerFor(t, config), startBrowser(t)]);
  async function open(t, own, place = "This page") {
    const page = await tabFor(t, profile.browser());
    await page.goto(`${worker.origin}/${own ? `#${invitation(TOKEN, own)}` : ""}`);
    if (own) {
      await button(page, "Refresh").waitFor();
      await button(page, place).click();
    }
    await button(page, place === "Worker" ? "Refresh" : "Reconnect").waitFor();
    return page;
  }
  return { worker, open };
}

/** Holds the present state to axe and to the screen's width: wide and light, and as a phone in the dark. */
export async function inspect(page, name, looks = LOOKS) {
  if (await page.evaluate("!globalThis.axe")) await page.evaluate(axe.source);
  for (const [look, size, colorScheme] of looks) {
    await page.setViewportSize(size);
    await page.emulateMedia({ colorScheme });
    if (SCREENSHOTS) {
      mkdirSync(SCREENSHOTS, { recursive: true });
      await page.screenshot({ path: join(SCREENSHOTS, `${name}-${look}.png`), caret: "initial" });
    }
    const faults = await page.evaluate(async () => {
      const { violations } = await axe.run({ preload: false, resultTypes: ["violations"] });
      const panes = document.querySelectorAll("html, header, main, dialog, .detail-pane, .transcript, .list");
      return [
        ...violations.flatMap(({ id, nodes }) => nodes.map(({ html }) => `${id}: ${html.slice(0, 200)}`)),
        ...[...panes]
          .filter((pane) => pane.scrollWidth > pane.clientWidth + 1 && pane.clientWidth > 0)
          .map((pane) => `too wide: ${pane.tagName} ${pane.className}`),
      ];
    });
    assert.deepEqual(faults, [], `${name}, ${look}`);
  }
}
