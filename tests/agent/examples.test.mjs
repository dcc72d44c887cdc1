import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { promisify } from "node:util";
import { scratch } from "../support/common.mjs";
import { file } from "../support/programs.mjs";
import { resultsIn, strictModel, toolsIn } from "../support/providers/index.mjs";

/** Uses each tool that it knows once, and hands on what it last heard. */
function script(request) {
  if (request.system?.includes("one word")) return '{"word":"lantern"}';
  const heard = request.messages.at(-1).text;
  const steps = Object.entries({
    orders__count: {},
    notes__append: { name: "n", text: heard },
    analyst: { task: "Count." },
    writer: { task: heard },
  }).filter(([name]) => toolsIn(request).includes(name));
  const step = steps[resultsIn(request).length];
  return step ? { calls: [step] } : heard;
}

for (const [name, noted] of Object.entries({ single: /"count":7/, supervisor: /"count":7/, flow: /Storm lantern/ })) {
  test(`examples/agents/${name}.mjs`, async (t) => {
    const [{ config }, data] = [await strictModel(t, "openai", script), scratch()];
    const env = {
      WAYPOST_PROVIDER: "openai",
      WAYPOST_MODEL: "strict",
      WAYPOST_BASE_URL: config.baseUrl,
      WAYPOST_DATA: data,
    };
    const running = promisify(execFile)(process.execPath, [file(`examples/agents/${name}.mjs`)], { env });
    running.child.stdout.on("data", (text) => text.includes("[y/N]") && running.child.stdin.end("y\n"));
    assert.match((await running).stdout, /Added a line to n.md\n$/);
    assert.match(readFileSync(join(data, "notes/n.md"), "utf8"), noted);
  });
}
