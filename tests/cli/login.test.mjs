import assert from "node:assert/strict";
import { chmodSync, globSync, readFileSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { test } from "node:test";
import { startContacts } from "../../examples/servers/contacts.mjs";
import { serve, until } from "../support/common.mjs";
import { callbackOf, protectedServer } from "../support/fake-provider.mjs";
import { scriptedModel } from "../support/model.mjs";
import { consent, userOf, userWith } from "./user.mjs";

const ADDRESS = /http:\S+(?=\n)/;

async function contactsFor(t) {
  const contacts = await startContacts();
  t.after(contacts.close);
  return contacts;
}

async function logIn(command, visit = consent) {
  const page = await fetch(await visit((await command.sees(ADDRESS))[0]));
  return { ...(await command.ended), page: await page.text() };
}

test("a login at oidc-provider lasts, lies in a private file, and is revoked by logout", async (t) => {
  const { url, provider } = await contactsFor(t);
  const [user, issued] = [userOf(t, url), []];
  provider.on("access_token.saved", ({ jti }) => issued.push(jti));
  const before = await user.run("call", "s__search", "query=sales");
  assert.deepEqual([before.code, before.stderr.split("\n")[1]], [4, "  Log in with: waypost login s"]);

  const { code, screen, page } = await logIn(user.start("login"), async (address) => {
    const stray = await fetch(`${new URL(address).searchParams.get("redirect_uri")}?code=x&state=other`);
    assert.equal(stray.status, 404);
    return consent(address);
  });
  assert.deepEqual([code, page], [0, "You are logged in. You can close this tab."]);
  assert.match(screen, /Logged in to s, which has 1 tool/);
  assert.ok(!screen.includes(issued[0]));
  const [, path] = screen.match(/The tokens are in (.*)/);
  assert.ok(path.startsWith(user.home) && readFileSync(path).includes(issued[0]));
  for (const kept of [dirname(path), ...globSync(`${path}*`)]) assert.equal(statSync(kept).mode & 0o077, 0, kept);

  await (await provider.AccessToken.find(issued[0])).destroy();
  assert.match((await user.run("doctor", url)).stdout, /✓ login .*the credential is accepted\n.*✓ list/);
  assert.match((await user.run("call", "s__search", "query=sales")).stdout, /sales@example\.com/);
  assert.deepEqual(await user.json("logout", "s"), { code: 0, loggedOut: ["s"] });
  assert.deepEqual([issued.length, await provider.AccessToken.find(issued[1])], [2, undefined]);
  assert.equal((await user.run("tools")).code, 4);
});

test("in a terminal the browser is opened, and the address that it ends at can be pasted", async (t) => {
  const { url } = await contactsFor(t);
  const user = userWith(t, undefined, { BROWSER: "./browser" });
  user.save("browser", '#!/bin/sh\nprintf %s "$1" > opening && mv opening opened');
  chmodSync(join(user.cwd, "browser"), 0o700);
  const terminal = user.inTerminal("login", url);
  const opened = await until(() => globSync(join(user.cwd, "opened"))[0]);
  await terminal.answers(/paste its address/, `${await consent(readFileSync(opened, "utf8"))}\r`);
  assert.equal((await terminal.ended).code, 0);
  assert.equal((await user.json("tools", url)).tools[0].name, "search");
});

test("a refusal is told in both places, and a registered address is kept to", async (t) => {
  const { url } = await protectedServer(t);
  const refuse = async (address) => (await callbackOf({ url: address })).replace(/code=[^&]*/, "error=access_denied");
  const { code, stderr, page } = await logIn(userOf(t, url).start("login", "s"), refuse);
  assert.deepEqual([code, /refused: access_denied/.test(stderr), /failed/.test(page)], [4, true, true]);
  const taken = await serve(t, () => {});
  const blocked = await userOf(t, url, { oauth: { redirectUrl: `${taken}/back` } }).run("login", "s");
  assert.match(blocked.stderr, new RegExp(`EADDRINUSE.*${new URL(taken).port}\\n.*oauth\\.redirectUrl`));
});

test("a run that meets a login pauses for it, or has it done in the terminal", async (t) => {
  const { url } = await contactsFor(t);
  const model = await scriptedModel(t, (messages) =>
    messages.length === 1 ? [["s__search", { query: "sales" }]] : messages.at(-1).content,
  );
  const newUser = () => userOf(t, url, { required: true }, { model: model.config });

  const user = newUser();
  const paused = await user.run("run", "--thread", "t", "Who sells?");
  assert.equal(paused.code, 4);
  assert.match(paused.stderr, /s needs a login\n {2}Log in with: waypost login s\n/);
  assert.equal((await user.run("run", "--thread", "t")).code, 4);
  await logIn(user.start("login", "s"));
  assert.equal((await user.run("run", "--thread", "t")).stdout, "Sales <sales@example.com>\n");

  const terminal = newUser().inTerminal("run", "Who sells?");
  await terminal.answers(/Log in now\?/, "y\r");
  assert.match((await logIn(terminal)).screen, /Sales <sales@example\.com>\nSay more/);
});
