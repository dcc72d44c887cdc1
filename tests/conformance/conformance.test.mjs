// The official suite shows a tick for a scenario whose checks were all skipped, so checks are counted here.

import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { globSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { promisify } from "node:util";
import { scratch } from "../support/common.mjs";
import { file } from "../support/programs.mjs";

const PASSING = JSON.parse(readFileSync(file("tests/conformance/passing.json")));

for (const [revision, scenarios] of Object.entries(PASSING)) {
  for (const [scenario, count] of Object.entries(scenarios)) {
    test(`${revision} ${scenario}`, async () => {
      const folder = scratch();
      const suite = ["--import", file("tests/support/loopback.mjs"), file("node_modules/.bin/conformance"), "client"];
      const options = [
        "--command",
        "node tests/conformance/client.mjs",
        "--spec-version",
        revision,
        "--force",
        "-o",
        folder,
      ];
      const run = promisify(execFile)(process.execPath, [...suite, ...options, "--scenario", scenario], {
        cwd: file(""),
      });
      const failed = await run.then(
        () => undefined,
        (error) => error,
      );
      const checks = JSON.parse(readFileSync(globSync(join(folder, "**/checks.json"))[0]));
      const withStatus = (...statuses) => checks.filter(({ status }) => statuses.includes(status));
      assert.deepEqual(withStatus("FAILURE", "WARNING"), []);
      assert.ifError(failed);
      // Some checks repeat with each request.
      assert.equal(
        new Set(withStatus("SUCCESS").map(({ id, name }) => id + name)).size,
        count,
        `skipped: ${withStatus("SKIPPED").map(({ id }) => id)}`,
      );
    });
  }
}
