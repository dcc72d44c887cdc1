import assert from "node:assert/strict";
import { test } from "node:test";
import { WaypostError } from "waypost";
import { WaypostError as RemoteError } from "waypost/remote";

test("instanceof joins the package's entries, and tells an app's subclasses apart", () => {
  class Own extends WaypostError {
    name = "Own";
  }
  const data = { code: "aborted", message: "Stopped.", hint: "Go on." };
  const kinds = (error) => [WaypostError, RemoteError, Own].map((kind) => error instanceof kind);
  assert.deepEqual(kinds(new WaypostError(data)), [true, true, false]);
  assert.deepEqual(kinds(new RemoteError(data)), [true, true, false]);
  assert.deepEqual([new Own(data) instanceof WaypostError, new Own(data) instanceof Own], [true, true]);
  assert.deepEqual(kinds(new Error("Other.")), [false, false, false]);
});
