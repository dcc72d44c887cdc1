import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { DEAD, never, until } from "../support/common.mjs";
import { fakeServer } from "../support/fake-server.mjs";
import { countThenNote, scriptedModel } from "../support/model.mjs";
import { CTRL_C, CTRL_D, CTRL_U, examplesFor, userOf, userWith } from "./user.mjs";

const writeThenTell = (messages) =>
  messages.at(-1).role === "user" ? [["s__write", { n: 1 }]] : `Told: ${messages.at(-1).content}`;
const everythingSaid = (messages) =>
  messages.flatMap(({ role, content }) => (role === "user" ? content : [])).join(" + ");
/** The words after `waypost` in the last command that was suggested. */
const suggested = ({ stderr }) => stderr.match(/waypost (run .*)\n$/)[1].split(" ");

async function agentFor(t, script, { on, server: settings, ...config } = {}) {
  const [server, model] = [await fakeServer(t, { on }), await scriptedModel(t, script)];
  return { server, model, user: userOf(t, server.url, settings, { model: model.config, ...config }) };
}

test("an agent and a flow do the main job, with only the answer on the standard output", async (t) => {
  const { mcpServers, graphs, folder } = await examplesFor(t);
  const user = userWith(t, { mcpServers, graphs, model: (await scriptedModel(t, countThenNote)).config });
  const { code, stdout, stderr } = await user.run("run", "Count", "the orders.");
  assert.deepEqual([code, stdout], [0, "I noted 7 orders.\n"]);
  assert.match(stderr, /waypost login contacts\n→ orders__count \{\}\n✓ orders__count \{"count":7\}\n→ notes__append/);
  assert.equal(readFileSync(join(folder, "notes/today.md"), "utf8"), "7 orders\n");

  const flow = ["run", "--graph", "count-orders", "--thread", "f"];
  assert.match((await user.run(...flow)).stderr, /there is no thread "f"/);
  const done = 'orders: {"count":7}\nnote: Added a line to orders.md\n';
  assert.deepEqual([(await user.run(...flow, "{}")).stdout, (await user.run(...flow)).stdout], [done, done]);
  assert.equal(readFileSync(join(folder, "notes/orders.md"), "utf8"), "There are 7 orders.\n");
  assert.match((await user.run("run", "--thread", "f", "Hello")).stderr, /belongs to another graph.*\n.*--graph/);
});

test("a flow takes values for its state", async (t) => {
  const nodes = { a: { tool: "s__read", arguments: { id: "{{id}}" }, output: "got" } };
  const graphs = { only: { state: { id: "replace", got: "replace" }, nodes, edges: [["START", "a"]] } };
  const user = userOf(t, (await fakeServer(t)).url, {}, { graphs });
  const { stdout, stderr } = await user.run("run", "id=12345678901234567891");
  assert.match(stdout, /^id: 12345678901234567891\n/);
  assert.match(stderr, /→ s__read \{"id":12345678901234567891\}/);
  assert.match((await user.run("run", "Hello")).stderr, /no message\n.*Its keys are: id, got/);
});

test("a sub-agent's work is shown under its name, and is not the answer", async (t) => {
  function script(messages) {
    const isHelper = messages[0].content === "Look.";
    if (messages.length > 1) return isHelper ? "Found." : "Done.";
    return [isHelper ? ["s__read", {}] : ["helper", { task: "Look." }]];
  }
  const { user } = await agentFor(t, script, { agent: { agents: { helper: { instructions: false } } } });
  const { stdout, stderr } = await user.run("run", "Go.");
  assert.equal(stdout, "Done.\n");
  assert.match(stderr, /^• helper\n {2}→ s__read \{\}\n.*\nFound\.\nSay more/);
});

test("a later command goes on with a thread, and --json gives its events", async (t) => {
  const { user } = await agentFor(t, everythingSaid);
  const again = suggested(await user.pipe("one", "run", "-"));
  const events = (await user.run(...again, "two", "--json")).stdout.trim().split("\n").map(JSON.parse);
  assert.equal(events.flatMap(({ type, text }) => (type === "token" ? text : [])).join(""), "one + two");
  assert.deepEqual([events.at(-1).type, events.at(-1).status], ["end", "done"]);
  assert.equal((await user.run("run")).code, 2);
});

test("with no message, a terminal gets a chat", async (t) => {
  const terminal = (await agentFor(t, everythingSaid)).user.inTerminal("run");
  await terminal.answers(/›/, "one\r");
  await terminal.answers(/one\n\n›/, "\x1b[A\r");
  await terminal.answers(/one \+ one\n\n›/, CTRL_D);
  const { code, screen } = await terminal.ended;
  assert.deepEqual([code, /Say more with: waypost run --thread \w+\n$/.test(screen)], [0, true]);
});

test("with no terminal, a run pauses for approval, and only --answer gives it", async (t) => {
  const { user, server } = await agentFor(t, writeThenTell);
  const paused = await user.pipe("y\nyes\n", "run", "Write.");
  const [again, [, id]] = [suggested(paused), paused.stderr.match(/--answer (\w+)=yes/)];
  assert.deepEqual([paused.code, (await user.run(...again)).code], [5, 5]);
  const refused = await user.run(...again, "Something else.");
  assert.deepEqual([refused.code, /--discard-pending/.test(refused.stderr)], [5, true]);
  for (const answer of [`${id}=maybe`, "other=yes", "yes"])
    assert.equal((await user.run(...again, "--answer", answer)).code, 2);
  assert.deepEqual(server.ran, []);
  assert.equal((await user.run(...again, "--answer", `${id}=yes`)).stdout, 'Told: write {"n":1}\n');
  assert.deepEqual(server.ran, ["write"]);
});

test("in a terminal, a call is edited, refused or left for later, and keys typed ahead decide nothing", async (t) => {
  const typed = Promise.withResolvers();
  const { user, server } = await agentFor(t, (messages) => typed.promise.then(() => writeThenTell(messages)));
  const first = user.inTerminal("run", "--thread", "t", "Write.");
  await first.answers(/Thinking/, "y\r");
  await first.sees(/y\n/);
  typed.resolve();
  await first.answers(/s__write needs approval\n.*\n {4}"n": 1\n.*\nCall it\?/, "\r");
  await first.answers(/Call it\?/, CTRL_D);
  assert.deepEqual([(await first.ended).code, server.ran], [5, []]);

  const second = user.inTerminal("run", "--thread", "t");
  await second.answers(/Call it\?/, "e\r");
  await second.answers(/Arguments: \{"n":1\}/, ",\r");
  await second.answers(/not JSON.*\n.*\nArguments: \{"n":1\},/, `${CTRL_U}{"n":2}\r`);
  await second.answers(/"n": 2\n.*\nCall it\?/, "y\r");
  assert.match((await second.ended).screen, /Told: write \{"n":2\}/);

  const third = user.inTerminal("run", "--thread", "t", "Again.");
  await third.answers(/Call it\?/, "n\r");
  await third.answers(/Why not/, "Not today\r");
  assert.match((await third.ended).screen, /Told: .*Not today/);
  assert.deepEqual(server.ran, ["write"]);
});

test("a write in doubt, and a server's question, are put to the person", async (t) => {
  const params = {
    message: "Which one?",
    requestedSchema: { type: "object", properties: { name: { type: "string" } } },
  };
  function on(x, server) {
    if (x.tool && server.count("tools/call") === 1) return x.response.destroy();
    const inputRequests = { q: { method: "elicitation/create", params } };
    return x.tool && !x.params.inputResponses && x.result({ resultType: "input_required", inputRequests });
  }
  const { user, server } = await agentFor(t, writeThenTell, { on, agent: { approval: "never" } });
  const doubt = await user.run("run", "Write.");
  assert.deepEqual([doubt.code, server.count("tools/call")], [6, 1]);
  const terminal = user.inTerminal(...suggested(doubt));
  await terminal.answers(/may or may not have run[\s\S]*\[r\]etry/, "r\r");
  await terminal.answers(/s asks: Which one\?\nAnswer\?/, CTRL_D);
  await terminal.ended;
  assert.match(
    (await user.run(...suggested(doubt))).stderr,
    /--answer \w+='\{"action": "accept", "content": \{"name": …\}\}'/,
  );
  const last = user.inTerminal(...suggested(doubt));
  await last.answers(/Answer\?/, "y\r");
  await last.answers(/name/, "Ann\r");
  assert.equal((await last.ended).code, 0);
  assert.deepEqual(server.seen.at(-1).params.inputResponses.q, { action: "accept", content: { name: "Ann" } });
});

test("a run that is stopped, spends its budget or loses its model says how to go on", async (t) => {
  const { user, model } = await agentFor(t, () => (model.requests.length === 1 ? never() : "At last."));
  const terminal = user.inTerminal("run", "--thread", "t", "Hello");
  await until(() => model.requests.length);
  terminal.child.stdin.write(CTRL_C);
  const { code, screen } = await terminal.ended;
  assert.deepEqual([code, /Stopped\. Go on with: waypost run --thread t\n$/.test(screen)], [130, true]);
  assert.equal((await user.run("run", "--thread", "t")).stdout, "At last.\n");

  const busy = await agentFor(t, (messages) => [["s__read", { n: messages.length }]], { agent: { maxSteps: 2 } });
  const spent = await busy.user.run("run", "Hello");
  assert.deepEqual([spent.code, /stopped at its maxSteps\. Go on with/.test(spent.stderr)], [5, true]);
  const lost = await userWith(t, { mcpServers: {}, model: { ...model.config, baseUrl: DEAD, maxRetries: 0 } }).run(
    "run",
    "Hello",
  );
  assert.deepEqual([lost.code, suggested(lost)[1]], [3, "--thread"]);
});
