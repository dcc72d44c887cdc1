// What the strict servers have in common. A failed assertion is a 400.

import assert from "node:assert/strict";
import { createHash } from "node:crypto";

export const sign = (...parts) => createHash("sha256").update(JSON.stringify(parts)).digest("base64");
export const jsonText = (args) => (typeof args === "string" ? args : JSON.stringify(args));
export const halves = (text) => [text.slice(0, 3), text.slice(3)];
export const words = (text) => (text ? text.split(/(?= )/) : []);

export function checkName(name) {
  assert.match(name, /^[A-Za-z_][A-Za-z0-9_-]{0,63}$/, "invalid tool name");
}

export function checkTools(tools, limit) {
  assert.ok(tools.length <= limit, "too many tools");
  assert.equal(new Set(tools.map(({ name }) => name)).size, tools.length, "tool names must be unique");
  for (const { name, schema } of tools) {
    checkName(name);
    checkSchema(schema);
  }
}

/** The strictest reading of all providers' rules. */
export function checkSchema(root) {
  assert.equal(root.type, "object", "the root must be an object");
  for (const key of ["oneOf", "anyOf", "allOf", "enum", "const", "not"])
    assert.ok(!(key in root), `${key} at the root`);
  (function walk(schema) {
    assert.ok(schema && typeof schema === "object" && !Array.isArray(schema), "not a schema");
    const types = [schema.type ?? []].flat();
    for (const type of types) assert.match(type, /^(object|array|string|number|integer|boolean|null)$/);
    assert.ok(!("$ref" in schema), "a reference");
    assert.ok(!types.includes("object") || schema.properties, "object schema missing properties");
    assert.ok(!types.includes("array") || schema.items, "array schema missing items");
    assert.ok(
      Array.isArray(schema.required ?? []) && typeof schema.exclusiveMinimum !== "boolean",
      "not draft 2020-12",
    );
    const parts = ["items", "prefixItems", "anyOf", "oneOf", "allOf"].flatMap((key) => schema[key] ?? []);
    for (const part of [...parts, ...Object.values(schema.properties ?? {})]) walk(part);
  })(root);
}

/** `messages` are in the common form. Each call's result must come right after it. */
export function checkPairs(messages) {
  let open = [];
  for (const message of messages) {
    if (message.role === "tool") assert.equal(message.id, open.shift(), "a result with no call");
    else assert.deepEqual(open, [], "a call with no result");
    if (message.calls) open = message.calls.map(({ id }) => id);
    for (const { name } of message.calls ?? []) checkName(name);
  }
  assert.notEqual(messages.at(-1).role, "assistant", "the conversation must not end with the assistant");
  assert.deepEqual(open, [], "a call with no result");
}
