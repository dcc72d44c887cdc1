// The server that the official suite's server scenarios describe, at `/mcp` on `PORT`.

import { createServer } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import { dualEraServer, formOf, RpcError, samplingOf } from "../support/dual-era.mjs";

const PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8DwHwAFBQIAX8jx0gAAAABJRU5ErkJggg==";
const SILENCE = "UklGRiQAAABXQVZFZm10IBAAAAABAAEAQB8AAEAfAAABAAgAZGF0YQAAAAA=";
const STEP_MS = 50;

const text = (text) => ({ type: "text", text });
const image = { type: "image", data: PIXEL, mimeType: "image/png" };
const embedded = (uri) => ({ type: "resource", resource: { uri, mimeType: "text/plain", text: "What it holds." } });
const result = (...content) => ({ content });
const said = (...blocks) => ({ messages: blocks.map((content) => ({ role: "user", content })) });
const strings = (...names) => Object.fromEntries(names.map((name) => [name, { type: "string" }]));
const taking = (name) => ({ type: "object", properties: strings(name), required: [name] });
const titled = (...values) => values.map((value) => ({ const: value, title: `Title of ${value}` }));

const NAME = formOf("What is your name?", strings("name"));
const CONFIRM = formOf("Go on?", { ok: { type: "boolean" } });
const ROOTS = { method: "roots/list", params: {} };
const OPTIONS = ["option1", "option2", "option3"];

/** A tool that asks, and tells what it was answered. */
const asking =
  (requests, state) =>
  async (_, { ask }) =>
    result(text(`Answered: ${JSON.stringify(await ask(requests, state))}`));

function eliciting(properties) {
  const form = formOf("Fill this in.", properties);
  form.params.requestedSchema.required = [];
  return asking({ form });
}

async function inSteps(steps, take) {
  for (const step of steps) {
    take(step);
    await sleep(STEP_MS);
  }
  return result(text("Done."));
}

const withState =
  (state) =>
  async (_, { ask, state: given }) => {
    if (given !== undefined && given !== state) throw new RpcError(-32602, "The state is not this server's");
    await ask({ confirm: CONFIRM }, state);
    return result(text("state-ok"));
  };

const logging = (_, { log }) =>
  inSteps(["Tool execution started", "Tool processing data", "Tool execution completed"], (line) => log("info", line));

function changing(list) {
  return () => {
    server.changed(list);
    return result(text(`The ${list} have changed.`));
  };
}

const TOOLS = {
  test_simple_text: () => result(text("Some text.")),
  test_image_content: () => result(image),
  test_audio_content: () => result({ type: "audio", data: SILENCE, mimeType: "audio/wav" }),
  test_embedded_resource: () => result(embedded("test://embedded-resource")),
  test_multiple_content_types: () => result(text("Three kinds:"), image, embedded("test://mixed-content-resource")),
  test_error_handling: () => ({ ...result(text("It always fails.")), isError: true }),
  test_tool_with_logging: logging,
  test_logging_tool: logging,
  test_tool_with_progress: (_, { progress }) =>
    inSteps([0, 50, 100], (done) => progress({ progress: done, total: 100 })),
  test_sampling: ({ prompt }, context) => asking({ sample: samplingOf(prompt) })({}, context),
  test_elicitation: ({ message }, context) =>
    asking({ form: formOf(message, strings("username", "email")) })({}, context),
  test_elicitation_sep1034_defaults: eliciting({
    name: { type: "string", default: "John Doe" },
    age: { type: "integer", default: 30 },
    score: { type: "number", default: 95.5 },
    status: { type: "string", enum: ["active", "inactive", "pending"], default: "active" },
    verified: { type: "boolean", default: true },
  }),
  test_elicitation_sep1330_enums: eliciting({
    untitledSingle: { type: "string", enum: OPTIONS },
    titledSingle: { type: "string", oneOf: titled("value1", "value2", "value3") },
    legacyEnum: { type: "string", enum: ["opt1", "opt2", "opt3"], enumNames: ["One", "Two", "Three"] },
    untitledMulti: { type: "array", items: { type: "string", enum: OPTIONS } },
    titledMulti: { type: "array", items: { anyOf: titled("value1", "value2", "value3") } },
  }),
  test_missing_capability: asking({ sample: samplingOf("Say something.") }),
  test_streaming_elicitation: asking({ user_name: NAME }),
  test_trigger_tool_change: changing("tools"),
  test_trigger_prompt_change: changing("prompts"),
  test_input_required_result_elicitation: asking({ user_name: NAME }),
  test_input_required_result_sampling: asking({ capital_question: samplingOf("What is the capital of France?") }),
  test_input_required_result_list_roots: asking({ client_roots: ROOTS }),
  test_input_required_result_request_state: withState("confirming"),
  test_input_required_result_tampered_state: withState(crypto.randomUUID()),
  test_input_required_result_multiple_inputs: asking(
    { user_name: NAME, greeting: samplingOf("Greet."), client_roots: ROOTS },
    "all",
  ),
  async test_input_required_result_multi_round(_, { ask, state }) {
    if (state !== "second") await ask({ step1: NAME }, "first");
    await ask({ step2: formOf("What is your colour?", strings("color")) }, "second");
    return result(text("Both rounds are done."));
  },
  test_input_required_result_capabilities(_, context) {
    const { elicitation, sampling } = context.capabilities;
    return asking({ ...(elicitation && { user_name: NAME }), ...(sampling && { greeting: samplingOf("Greet.") }) })(
      {},
      context,
    );
  },
};

const SCHEMAS = { test_sampling: taking("prompt"), test_elicitation: taking("message") };

const PROMPTS = {
  test_simple_prompt: () => said(text("A prompt.")),
  test_prompt_with_arguments: ({ arg1, arg2 }) => said(text(`Prompt with arguments: arg1='${arg1}', arg2='${arg2}'`)),
  test_prompt_with_embedded_resource: ({ resourceUri }) => said(embedded(resourceUri), text("Read the above.")),
  test_prompt_with_image: () => said(image, text("Look at the above.")),
  async test_input_required_result_prompt(_, { ask }) {
    const { user_context } = await ask({ user_context: formOf("In what context?", strings("context")) });
    return said(text(`In the context of ${user_context.content?.context}.`));
  },
};

const ARGUMENTS = { test_prompt_with_arguments: ["arg1", "arg2"], test_prompt_with_embedded_resource: ["resourceUri"] };

const defined = (runs, more) =>
  Object.fromEntries(
    Object.entries(runs).map(([name, run]) => [name, { description: `For ${name}.`, run, ...more(name) }]),
  );
const resource = (mimeType, run) => ({ description: "For the suite.", mimeType, run });

const server = dualEraServer({
  tools: defined(TOOLS, (name) => SCHEMAS[name] && { inputSchema: SCHEMAS[name] }),
  prompts: defined(PROMPTS, (name) => ({ arguments: ARGUMENTS[name]?.map((name) => ({ name, required: true })) })),
  resources: {
    "test://static-text": resource("text/plain", () => ({ text: "Some text." })),
    "test://static-binary": resource("image/png", () => ({ blob: PIXEL })),
    "test://watched-resource": resource("text/plain", () => ({ text: "It may change." })),
  },
  templates: {
    "test://template/{id}/data": resource("application/json", ({ id }) => ({ text: JSON.stringify({ id }) })),
  },
  complete: ({ argument }) => [`${argument.value}ing`],
});

const listener = createServer((request, response) =>
  request.url === "/mcp" ? server.handle(request, response) : response.writeHead(404).end(),
);
listener.listen(Number(process.env.PORT ?? 0), "127.0.0.1", () => {
  console.log(`listening at http://127.0.0.1:${listener.address().port}`);
});
