import { type Hub, type HubEvent, type Tool, WaypostError } from "waypost";
import { corsStep } from "../doctor/cors.ts";
import { checkDescriptions } from "../doctor/descriptions.ts";
import type { Finding } from "../doctor/finding.ts";
import { contextWarnings, modelsOf, tryModel } from "../doctor/model.ts";
import { checkPins, pinnedServers } from "../doctor/pins.ts";
import { showReport } from "../doctor/report.ts";
import { checkPortability, offerToModel } from "../doctor/schemas.ts";
import { ConnectTimer, type Step } from "../doctor/steps.ts";
import { recordTraffic } from "../doctor/traffic.ts";
import { leaveOutBindings, workerWarnings } from "../doctor/worker.ts";
import { EXIT, exitCodeOf, mistake } from "../failure.ts";
import { type CommonOptions, openSource, type Source, serversOf } from "../input/source.ts";
import { graphNames, openGraph } from "../run/graphs.ts";
import { AS_GATEWAY, explain, warningText, withHub } from "../session.ts";
import { unlessStopped } from "../stopping.ts";
import { out, status } from "../terminal/output.ts";

interface Options extends CommonOptions {
  origin?: string;
  tryModel?: boolean;
}

/** A warning as it is shown, with the `code` and `tool` that the core gave it. */
type Warning = Pick<HubEvent & { type: "warning" }, "message" | "code" | "tool">;

/** The hints for the warnings that mean that a tool cannot be used. */
const HINTS = {
  name_conflict: "Give one of the servers another `prefix`, `rename` a tool, or declare `replicaOf`.",
  unusable_schema: "Mend the tool on its server, or leave it out with `deny`.",
};

function findingOf({ message, code, tool }: Warning): Finding {
  if (tool && (code === "name_conflict" || code === "tool_left_out")) {
    const kind = code === "name_conflict" ? code : "unusable_schema";
    return { kind, severity: "error", tools: [tool], message, hint: HINTS[kind] };
  }
  const hint = "Correct what each names, in the config or on the server.";
  return { kind: "warning", severity: "warning", tools: [], message, hint };
}

/** `connect` reads no model's settings. A mistake there is only a warning, since a key may be set in the Worker alone. */
function checkModels(hub: Hub, source: Source): string[] {
  return graphNames(source).flatMap((name) => {
    try {
      openGraph(hub, source, name);
      return [];
    } catch (error) {
      if (!(error instanceof WaypostError)) throw error;
      const { message, hint } = explain(error.toJSON(), source);
      return [`${message}. ${hint}`];
    }
  });
}

/** One at a time, since a local server may have room for only one. */
async function tryModels(source: Source, options: Options, warn: (message: string) => void) {
  const tried = [];
  for (const model of modelsOf(source.config)) {
    const report = options.tryModel ? await tryModel(model) : undefined;
    for (const message of report?.warnings ?? contextWarnings(model)) warn(message);
    if (report) tried.push({ name: report.name, steps: report.steps });
  }
  return tried;
}

async function checkTools(hub: Hub, tools: Tool[], warnings: Map<string, Warning>): Promise<Finding[]> {
  await offerToModel(hub);
  const fromWarnings = [...warnings.values()].map(findingOf);
  const unusable = new Set(fromWarnings.flatMap((finding) => finding.tools));
  return [
    ...fromWarnings,
    ...checkPortability(tools.filter(({ name }) => !unusable.has(name))),
    ...checkDescriptions(tools),
  ];
}

export async function doctor(given: string | undefined, options: Options): Promise<number> {
  const source = await openSource(given, options);
  if (options.tryModel && modelsOf(source.config).length === 0) {
    throw mistake(
      "--try-model needs a config with a model",
      'Add "model": { "provider": "ollama", "model": "qwen3" }.',
    );
  }
  const aboutWorker = [...workerWarnings(source), ...leaveOutBindings(source)];
  // A server that is down should be reported with the others, and not end the command.
  for (const server of serversOf(source.config).values()) {
    Object.assign(server, { wireLog: true }, server.required === true && { required: false });
  }
  const [timers, warnings, traffic] = [new Map<string, ConnectTimer>(), new Map<string, Warning>(), recordTraffic()];
  const timerOf = (server: string) =>
    timers.get(server) ?? (timers.set(server, new ConnectTimer()).get(server) as ConnectTimer);
  function onEvent(event: HubEvent) {
    if (event.type !== "warning") return timerOf(event.server).record(event);
    // `checkPins` has more to say of these.
    if (event.code === "tool_changed") return;
    const message = warningText(event, source);
    warnings.set(message, { message, code: event.code, tool: event.tool });
  }

  async function examine(hub: Hub): Promise<number> {
    status("Checking…");
    // Taken first, since listing tries the servers that are down again.
    const statuses = Object.entries(hub.status());
    const tools = await unlessStopped(hub.tools());
    const servers = await Promise.all(
      statuses.map(async ([name, state]) => {
        const steps = timerOf(name).steps(state, state.error && explain(state.error, source));
        if (options.origin) {
          const own = tools.filter(({ server }) => server === (state.replicaOf ?? name));
          const stdio: Step = { name: "cors", status: "skipped", detail: "a page cannot start a process" };
          steps.push(state.transport === "stdio" ? stdio : await corsStep(options.origin, traffic.of(name), own));
        }
        return { name, steps };
      }),
    );
    const warn = (message: string) => warnings.set(message, { message });
    [...aboutWorker, ...checkModels(hub, source)].forEach(warn);
    const models = await tryModels(source, options, warn);
    const findings = [...(await checkPins(hub, source)), ...(await checkTools(hub, tools, warnings))];
    const failure = [...servers, ...models].flatMap(({ steps }) => steps).find(({ error }) => error)?.error;
    const report = {
      ok: !failure && findings.every(({ severity }) => severity !== "error"),
      servers,
      ...(options.tryModel && { models }),
      tools: tools.length,
      findings,
    };
    if (options.json) out.json(report, 2);
    else showReport(report);
    return failure ? exitCodeOf(failure) : report.ok ? EXIT.ok : EXIT.failed;
  }

  // Its tools are then those that `lock` saw.
  const handlers = pinnedServers(source.config).length > 0 && AS_GATEWAY;
  return withHub(source, examine, { onEvent, ...handlers, ...(options.origin && traffic.options) });
}
