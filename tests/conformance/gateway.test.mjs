// The official suite's server scenarios, through the gateway to `fixture.mjs`.

import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { globSync, readFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { test } from "node:test";
import { promisify } from "node:util";
import { parse } from "yaml";
import { served } from "../gateway/support.mjs";
import { hubFor, scratch } from "../support/common.mjs";
import { file, ON_LOOPBACK, startProgram } from "../support/programs.mjs";

const requiredIn = (revision) =>
  parse(readFileSync(file(`node_modules/@modelcontextprotocol/conformance/requirements/${revision}.yaml`), "utf8"))
    .server;

for (const [revision, upstream, count] of [
  ["2025-11-25", "2025-11-25", 30],
  ["2026-07-28", "2026-07-28", 37],
  ["2025-11-25", "2026-07-28", 30],
]) {
  test(`a ${revision} caller before a ${upstream} server passes ${count} scenarios`, async (t) => {
    const fixture = await startProgram(t, process.execPath, [file("tests/conformance/fixture.mjs")]);
    const hub = await hubFor(t, { url: `${fixture}/mcp`, prefix: "", protocolVersion: upstream, listen: true });
    const [{ url }, folder] = [await served(t, { hub }), scratch()];
    const suite = [...ON_LOOPBACK, file("node_modules/.bin/conformance"), "server", "--requirements", revision];
    const failed = await promisify(execFile)(process.execPath, [...suite, "--url", url, "-o", folder]).then(
      () => undefined,
      (error) => error,
    );
    const required = requiredIn(revision);
    assert.equal(required.length, count);
    for (const scenario of required) {
      const isIts = (path) => new RegExp(`^server-${scenario}-\\d{4}-`).test(basename(dirname(path)));
      const checks = JSON.parse(readFileSync(globSync(join(folder, "**/checks.json")).find(isIts)));
      // The suite shows a tick for a scenario whose checks were skipped.
      assert.deepEqual(
        checks.filter(({ status }) => status !== "SUCCESS" && status !== "INFO"),
        [],
        scenario,
      );
      assert.ok(
        checks.some(({ status }) => status === "SUCCESS"),
        scenario,
      );
    }
    assert.ifError(failed);
  });
}
