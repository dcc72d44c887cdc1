import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { Validator } from "@cfworker/json-schema";
import { parse } from "jsonc-parser";
import schema from "waypost/config.schema.json" with { type: "json" };
// The browser's build, since it cannot start a config's `command`.
import { connect, setWasmSource } from "../../dist/browser.js";
import { file } from "../support/programs.mjs";
import { blocksIn } from "./pages.mjs";

setWasmSource(readFileSync(file("dist/waypost.wasm")));

/** A block may show the top of a config, or the inside of one server. */
function configOf(json) {
  if (Object.keys(json).some((key) => key in schema.properties)) return { mcpServers: {}, ...json };
  return { mcpServers: { s: json.command ? json : { url: "https://s.example.com/mcp", ...json } } };
}

// JSON that is not a config is fenced as `json output`.
for (const { named, text } of blocksIn("json", "jsonc")) {
  test(`the config in ${named} is read with no complaint`, async () => {
    const [mistakes, warnings] = [[], []];
    const config = configOf(parse(text, mistakes));
    const options = {
      env: Object.fromEntries([...text.matchAll(/\$\{(?:\w+:)?(\w+)\}/g)].map(([, name]) => [name, "a-value"])),
      fetch: async () => new Response(null, { status: 418 }),
      onEvent: ({ type, message }) => type === "warning" && warnings.push(message),
    };
    await connect(config, options).then(
      (hub) => hub.close(),
      (error) => assert.equal(error.status, 418, error.message),
    );
    // The schema also covers what only the Worker reads.
    assert.deepEqual([...mistakes, ...warnings, ...new Validator(schema, "7").validate(config).errors], []);
  });
}
