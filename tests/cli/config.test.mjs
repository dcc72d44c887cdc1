import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { DEAD } from "../support/common.mjs";
import { fakeServer } from "../support/fake-server.mjs";
import { file } from "../support/programs.mjs";
import { userWith } from "./user.mjs";

const utf16 = (text) => Buffer.from(`\ufeff${text}`, "utf16le");

test("help, the version, and mistakes in the command", async (t) => {
  const user = userWith(t);
  assert.equal((await user.run("--version")).stdout, `${JSON.parse(readFileSync(file("package.json"))).version}\n`);
  const help = await user.run("--help");
  assert.equal(help.code, 0);
  const documented = ["cli", "gateway", "pins"].map((page) => readFileSync(file(`docs/${page}.md`), "utf8")).join("");
  for (const [, name] of help.stdout.matchAll(/^ {2}((?!help)[a-z]+) {2}/gm)) {
    const { stdout } = await user.run(name, "--help");
    for (const [flag] of stdout.matchAll(/--[a-z-]+/g)) assert.ok(documented.includes(flag), `${name} ${flag}`);
  }
  for (const [args, message] of [
    [[], /Usage: waypost/],
    [["docter"], /unknown command 'docter'\n {2}Did you mean doctor\?/],
    [["call"], /See: waypost call --help/],
    [["tools"], /no waypost\.json.*\n.*URL or --config/],
    [["tools", "localhost:3000/mcp"], /begins with https:\/\//],
  ]) {
    const { code, stdout, stderr } = await user.run(...args);
    assert.deepEqual([code, stdout], [2, ""]);
    assert.match(stderr, message);
  }
  const { code, error } = await user.json("doctor", "--origin", "app");
  assert.deepEqual([code, error.code], [2, "invalid_input"]);
});

test("a config reads the same however it was saved", async (t) => {
  const [server, user] = [await fakeServer(t), userWith(t)];
  const entry = `{ "url": "${server.url}", "headers": { "X-Pin": "007" }, "tools": { "read": { "description": "Zoë" } }, "deny": ["write"], }`;
  const json = `{\n  // Zoë's\n  "mcpServers": { "s": ${entry} }\n}\n`;
  const yaml = `# Zoë's\nmcpServers:\n  off: &all {disabled: true, url: ${server.url}, deny: [write]}\n  s:\n    <<: *all\n    disabled: false\n    headers:\n      X-Pin: 007\n    tools: {read: {description: Zoë}}\n`;
  const forms = {
    "windows.json": `\ufeff${json.replaceAll("\n", "\r\n")}`,
    "powershell.json": utf16(json),
    "old-mac.jsonc": json.replaceAll("\n", "\r"),
    "big-endian.yaml": utf16(yaml).swap16(),
    "no-ending": yaml,
    "wrangler.jsonc": `{ "name": "w", "vars": { "WAYPOST_CONFIG": ${json} } }`,
  };
  for (const [name, content] of Object.entries(forms)) {
    user.save(name, content);
    const { tools } = await user.json("tools", "--config", name);
    assert.deepEqual(
      tools?.map(({ name, description }) => [name, description]),
      [["s__read", "Zoë"]],
      name,
    );
    assert.equal(server.seen.at(-1).headers["x-pin"], "007", name);
  }
});

test("a mistake is reported with its file and line, and no secret", async (t) => {
  const user = userWith(t);
  const flow =
    "graphs:\n  x:\n    nodes: {a: {tool: t}}\n    edges:\n      - [START, a]\n      - [a]\nmcpServers: {}\n";
  const cases = [
    [
      "a.json",
      '{\n  "mcpServers": {\n    "a": { "url": "hunter2" }\n    "b": {}\n  }\n}',
      /^a\.json:4:5: .*comma expected/,
    ],
    [
      "b.json",
      '{\r\n"mcpServers": {\r\n"my": {"command":"x"},\r\n"my docs.v2": {\r\n"url": 5 } } }',
      /^b\.json:5:1: mcpServers\.my docs\.v2\.url /,
    ],
    ["c.json", '{"servers": [\n{"name": "a", "command": "x"},\n{"name": "b"}]}', /^c\.json:3:1: servers\[1\] needs/],
    ["d.json", '{"mcpServers": {"a": {"deny": [],\n"deny": []}}}', /^d\.json:2:1: mcpServers\.a\.deny is given twice/],
    ["e.json", Buffer.from('{"a":\n{"command": "café"}}', "latin1"), /^e\.json:2:17: this is not UTF-8/],
    ["f.json", "[".repeat(100_000), /^f\.json:1:1: .*nested too deeply/],
    ["g.json", "// nothing\n", /^g\.json:1:1: the config is empty/],
    ["a.yaml", "mcpServers:\n  a:\n\turl: hunter2\n", /^a\.yaml:3:1: .*Tabs/],
    ["b.yaml", flow, /^b\.yaml:6:9: graphs\.x\.edges\[1\] must be a pair/],
    ["c.yaml", `a:\n  url: ${DEAD}\n  headers:\n    K: \${NOT_SET}\n`, /^c\.yaml:4:5: .*NOT_SET/],
    ["f.yaml", "a:\n  deny: [x]\n  deny: []\n", /^f\.yaml:3:3: a\.deny is given twice/],
    ["g.yaml", "```yaml\na: {command: x}\n```\n", /^g\.yaml:1:1: this is a Markdown code block/],
    ["h.yaml", " ".repeat(9 << 20), /larger than 8 MiB/],
    ["d.yaml", "a: &a\n  b: *a\n", /^d\.yaml:2:6: /],
    ["e.yaml", "a:\n  command: !secret hunter2\n", /^e\.yaml:2:12: .*!secret/],
    ["w.jsonc", '{"vars": {"WAYPOST_CONFIG": {\n"mcpServers": {\n"a": {}}}}}', /^w\.jsonc:3:1: mcpServers\.a needs/],
  ];
  for (const [name, content, message] of cases) {
    user.save(name, content);
    const { code, error } = await user.json("doctor", name);
    assert.deepEqual([code, error.code], [2, "invalid_config"], name);
    assert.match(error.message, message);
    assert.doesNotMatch(JSON.stringify(error), /hunter2|connect\(\)/);
  }
});

test("the agent's settings, the model's and warnings have their lines too", async (t) => {
  const user = userWith(t);
  const model = `model:\n  provider: openai-compatible\n  model: m\n  baseUrl: ${DEAD}\n`;
  user.save("waypost.yaml", `mcpServers: {}\ntimeots: {}\n${model}agent:\n  maxSteps: many\n`);
  const { code, stderr } = await user.run("run", "Hello");
  assert.equal(code, 2);
  assert.match(
    stderr,
    /^warning: waypost\.yaml:2:1: timeots .*`timeouts`.*\nerror: waypost\.yaml:8:3: .*maxSteps must be/,
  );
  user.save("waypost.yaml", `mcpServers: {}\n${model}  apiKey: \${NOT_SET}\n`);
  assert.match((await user.run("doctor")).stdout, /waypost\.yaml:6:3: model\.apiKey uses the variable NOT_SET/);
  user.save("waypost.json", "{}");
  assert.match((await user.run("tools")).stderr, /has waypost\.json and waypost\.yaml\n.*--config/);
});
