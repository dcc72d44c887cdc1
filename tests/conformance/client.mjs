// The client that the official conformance suite drives. It uses only the public package.

import { connect } from "waypost";
import { listAndCall, oauthFor } from "./oauth.mjs";

const { MCP_CONFORMANCE_SCENARIO: scenario, MCP_CONFORMANCE_CONTEXT: context = "{}" } = process.env;
const { toolCalls, ...credentials } = JSON.parse(context);
const url = process.argv.at(-1);

// These watch how headers mirror arguments, some of which break their tool's schema on purpose.
const validateArguments = !["http-custom-headers", "http-invalid-tool-headers"].includes(scenario);
const oauth = await oauthFor(scenario, credentials, url);
const hub = await connect(
  { mcpServers: { server: { url, required: true, prefix: "", oauth, validateArguments } } },
  {
    onElicit: () => ({ action: "accept", content: scenario.includes("defaults") ? {} : { confirmed: true } }),
    onSample: () => ({ role: "assistant", content: { type: "text", text: "Hello." }, model: "scripted" }),
    roots: [],
    redirectUrl: "http://localhost:3000/callback",
  },
);
const tools = await hub.tools();
const call = (name, args) => hub.call(tools.find((tool) => tool.originalName === name).name, args);

if (scenario.startsWith("auth/")) {
  await listAndCall(hub);
} else if (toolCalls) {
  for (const { name, arguments: args } of toolCalls) await call(name, args);
} else if (scenario === "json-schema-2020-12-preservation") {
  await call("json_schema_echo", { schema: tools.find(({ name }) => name === "json_schema_2020_12_tool").inputSchema });
} else if (scenario !== "json-schema-ref-no-deref") {
  await Promise.all(tools.map(({ name }) => hub.call(name, name === "add_numbers" ? { a: 2, b: 3 } : {})));
}
if (scenario === "http-standard-headers") {
  for (const { uri } of await hub.resources()) await hub.readResource("server", uri);
  for (const { name } of await hub.prompts()) await hub.getPrompt("server", name);
}
await hub.close();
