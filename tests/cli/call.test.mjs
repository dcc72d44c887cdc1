import assert from "node:assert/strict";
import { test } from "node:test";
import { DEAD, until } from "../support/common.mjs";
import { fakeServer, frame, text } from "../support/fake-server.mjs";
import { CTRL_D, examplesFor, userOf, userWith } from "./user.mjs";

const BIG = "12345678901234567891";

test("tools are listed, searched and called on the example servers", async (t) => {
  const { orders, notes } = (await examplesFor(t)).mcpServers;
  const user = userWith(t, { mcpServers: { orders, notes }, routing: { data: ["orders"] } });
  const listed = await user.run("tools", "--route", "data");
  assert.equal(listed.code, 0);
  assert.match(
    listed.stdout,
    /^orders__count {2}reads\n {2}Count the orders.*\n {2}\[status=open\|shipped\]\norders__search.*\n.*\n.*\n$/,
  );
  assert.equal((await user.json("tools", "--search", "add a line")).tools[0].name, "notes__append");
  assert.equal((await user.run("call", "orders__count", "status=open")).stdout, '{"count":3}\n');
  assert.deepEqual((await user.json("call", orders.url, "count")).structuredContent, { count: 7 });
  assert.match((await user.inTerminal("call", "orders__count").ended).screen, /\{\n {2}"count": 7\n\}\n$/);
  const wrong = await user.run("call", "notes__append", "name=a");
  assert.equal(wrong.code, 2);
  assert.match(wrong.stderr, /\n {2}It takes: name=<string> text=<string>\n/);
});

test("a list that lacks a server says so, unless a replica stands in", async (t) => {
  const { url } = await fakeServer(t);
  const short = await userWith(t, { a: { url }, b: { url: DEAD } }).run("tools");
  assert.deepEqual(
    [short.code, /a__read/.test(short.stdout), /^warning: server "b"/m.test(short.stderr)],
    [3, true, true],
  );
  assert.equal((await userWith(t, { a: { url: DEAD }, b: { url, replicaOf: "a" } }).run("tools")).code, 0);
});

test("arguments are typed by the schema, and big integers stay exact both ways", async (t) => {
  const properties = { zip: { type: "string" }, id: { type: "integer" }, on: { type: "boolean" } };
  const result = `{"content":[],"structuredContent":{"id":${BIG}}}`;
  const on = (x) =>
    x.tool && x.http(200, `{"jsonrpc":"2.0","id":${x.id},"result":${result}}`, { "content-type": "application/json" });
  const server = await fakeServer(t, { on, tools: [{ name: "a.b", inputSchema: { type: "object", properties } }] });
  const user = userWith(t);
  user.save("more.yaml", `yaml: ${BIG}\non: false\n`);
  const words = ["@more.yaml", "zip=12345", `id=${BIG}`, "on=true", "note=a=b", `{"json": [-${BIG}]}`, "-"];
  const { stdout } = await user.pipe(`{"stdin": ${BIG}}`, "call", server.url, "a.b", ...words, "-H", "X-Key: k");
  const sent = `{"yaml":${BIG},"on":true,"zip":"12345","id":${BIG},"note":"a=b","json":[-${BIG}],"stdin":${BIG}}`;
  assert.ok(server.seen.at(-1).body.includes(sent), server.seen.at(-1).body);
  assert.equal(server.seen.at(-1).headers["x-key"], "k");
  assert.equal(stdout, `{\n  "id": ${BIG}\n}\n`);
  assert.match((await user.run("call", server.url, "a.b", "--json")).stdout, new RegExp(`"id": ${BIG}\\n`));
});

test("each way that a call can end has its exit code", async (t) => {
  const ends = {
    error: (x) => x.result({ ...text("no such order"), isError: true }),
    cut: (x) => x.response.destroy(),
    silent: () => true,
  };
  const server = await fakeServer(t, { on: (x) => x.tool && ends[x.params.arguments.end](x) });
  const user = userOf(t, server.url);
  for (const [args, code, message] of [
    [["s__write", "end=error"], 1, /^s__write failed: no such order/],
    [["s__wirte"], 2, /nearest names are "s__write".*\n.*waypost tools/],
    [["s__write", "two", "words"], 2, /"two" is not an argument/],
    [["s__read", "end=silent", "--timeout", "0.2"], 3, /timed out/],
    [["s__write", "end=cut"], 6, /Check whether the call took effect/],
  ]) {
    const ended = await user.run("call", ...args);
    assert.deepEqual([ended.code, ended.stdout], [code, ""], ended.stderr);
    assert.match(ended.stderr, message);
  }
});

test("a write that is cut short by a signal is said to be in doubt", async (t) => {
  const server = await fakeServer(t, { on: (x) => x.tool });
  const { child, ended } = userOf(t, server.url).start("call", "s__write");
  await until(() => server.count("tools/call"));
  child.kill("SIGINT");
  const { code, stderr } = await ended;
  assert.deepEqual([code, /^Stopped\..*may have run\.\n$/.test(stderr)], [130, true]);
});

test("content that is not text is described", async (t) => {
  const content = [
    { type: "image", mimeType: "image/png", data: "AAAA" },
    { type: "resource_link", name: "a", uri: "file:///a" },
    { type: "text", text: { toString: 1 } },
    null,
  ];
  const { url } = await fakeServer(t, { on: (x) => x.tool && x.result({ content }) });
  const { stdout } = await userWith(t).run("call", url, "read");
  assert.equal(stdout, '[image/png, 3 bytes; --json has the data]\na: file:///a\n{"toString":1}\nnull\n');
});

test("a call that needs approval gets it from a person or a flag, and never otherwise", async (t) => {
  const server = await fakeServer(t);
  const user = userOf(t, server.url, { approval: "always" });
  assert.equal((await user.pipe("y\n", "call", "s__write")).code, 5);
  const decide = async (keys) => {
    const terminal = user.inTerminal("call", "s__write", "n=1");
    await terminal.answers(/"n": 1\n.*\nCall it\?/, keys);
    return (await terminal.ended).code;
  };
  assert.deepEqual([await decide("n\r"), await decide(CTRL_D), server.ran], [1, 5, []]);
  assert.deepEqual([await decide("y\r"), (await user.run("call", "s__write", "--approve")).code], [0, 0]);
  assert.deepEqual(server.ran, ["write", "write"]);
});

test("an older server's form is filled in during the call", async (t) => {
  const properties = {
    name: { type: "string" },
    age: { type: "integer", minimum: 0 },
    size: { type: "string", enum: ["S", "M"], default: "M" },
    gift: { type: "boolean" },
  };
  const params = { message: "Who is it for?", requestedSchema: { type: "object", properties, required: ["name"] } };
  async function on(x, { seen }) {
    if (!x.tool) return;
    x.stream().write(frame({ id: "q", method: "elicitation/create", params }));
    const { message } = await until(() => seen.find(({ id }) => id === "q"));
    return x.response.end(frame({ id: x.id, result: text(JSON.stringify(message.result)) }));
  }
  const terminal = userOf(t, (await fakeServer(t, { version: "2025-11-25", on })).url).inTerminal("call", "s__write");
  await terminal.answers(/s asks: Who is it for\?\nAnswer\?/, "y\r");
  await terminal.answers(/name:/, "\r");
  await terminal.answers(/is needed\.\n {2}name:/, "Ann\r");
  await terminal.answers(/age \(a whole number from 0; optional\):/, "-1\r");
  await terminal.answers(/Give a whole number.*\n {2}age/, "30\r");
  await terminal.answers(/size \(one of S, M; default "M"\)/, "\r");
  await terminal.answers(/gift/, "no\r");
  const [answer] = await terminal.sees(/\{"action.*(?=\n)/);
  assert.deepEqual(JSON.parse(answer), { action: "accept", content: { name: "Ann", age: 30, size: "M", gift: false } });
});
