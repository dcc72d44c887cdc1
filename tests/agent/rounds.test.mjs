// In a run, each request is written on from the one before. It must come out as if it were written whole.

import assert from "node:assert/strict";
import { test } from "node:test";
import { agentFor } from "../support/agent.mjs";
import { PROVIDERS } from "../support/providers/index.mjs";

const read = (n) => ["s__read", { n }];
const script = [
  { reasoning: "First the picture.", text: "Looking.", calls: [read(1)] },
  { calls: [read(0), read(0.5)] },
  { reasoning: "Again.", calls: [read(2)] },
  { calls: [["no_such_tool", {}]] },
  { calls: [read(3), read(4)] },
  { text: "One more.", calls: [read(0)] },
  "Done.",
];
/** A whole number above 0 gets a picture of its own. */
const server = {
  on(exchange) {
    const n = exchange.tool && exchange.params.arguments.n;
    if (n >= 1) exchange.result({ content: [{ type: "image", mimeType: "image/png", data: btoa(`picture ${n}`) }] });
    return n >= 1;
  },
};
/** The messages that a hook hands back are new ones, so nothing of the request before can be used. */
const writtenWhole = [{ beforeModel: ({ messages }) => ({ messages }) }];
/** A call that came with no id is given one, and a short id is made from that. */
const withoutRandomIds = ({ text }) => text.replace(/\b(call_[0-9a-f]{24}|[0-9a-f]{9})\b/g, "ID");

const PROFILES = {
  "its own profile": {},
  "two images at most": { maxImages: 2 },
  "the strictest order": { systemRole: false, alternateRoles: true, userAfterTool: false, callIds: "nine" },
};

for (const provider of Object.keys(PROVIDERS)) {
  for (const [name, profile] of Object.entries(PROFILES)) {
    test(`${provider}, with ${name}: each round's request has the bytes of one written whole`, async (t) => {
      async function requestsWith(middleware) {
        const options = { provider, server, system: "Be brief.", limits: { profile }, middleware };
        const { agent, requests } = await agentFor(t, script, options);
        assert.equal((await agent.invoke("Go.")).text, "Done.");
        return requests;
      }
      const [continued, whole] = [await requestsWith([]), await requestsWith(writtenWhole)];
      assert.deepEqual(continued.map(withoutRandomIds), whole.map(withoutRandomIds));
      assert.equal(continued.at(-1).messages.flatMap(({ images }) => images).length, profile.maxImages ?? 4);
    });
  }
}
