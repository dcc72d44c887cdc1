// A hub that lasts as long as one command.

import { type ConnectOptions, connect, type ErrorData, type Hub, type HubEvent, WaypostError } from "waypost";
import { codeMode } from "waypost/code";
import { isUnsetVariable } from "../common/config.ts";
import { warningWithServer } from "../common/text.ts";
import { showError } from "./failure.ts";
import { onElicit } from "./input/form.ts";
import { type Source, serversOf } from "./input/source.ts";
import { unlessStopped } from "./stopping.ts";
import { loginsAndPinsOf } from "./storage.ts";
import { endLine, err, status, yellow } from "./terminal/output.ts";
import { hasTerminal } from "./terminal/prompt.ts";
import { hangingIndent } from "./terminal/text.ts";

/** With these, the library's hint already says to try again later. */
const BUSY_STATUSES: unknown[] = [408, 429, 500, 502, 503, 504, 520, 521, 522, 523, 524, 530];

export const loginCommand = (source: Source, server = "") =>
  source.url ? source.command("login") : source.command("login", server);

/** The library's hints name its functions and options. Where one does, this gives a hint for a person at a shell. */
function hintFor(error: ErrorData, source: Source): string | undefined {
  const { code, server, status } = error;
  switch (code) {
    case "invalid_config":
      return isUnsetVariable(error) ? "Set it in the environment." : undefined;
    case "unreachable": {
      // A program that could not be started has a hint of its own.
      const isProgram = server !== undefined && "command" in (serversOf(source.config).get(server) ?? {});
      return isProgram ? undefined : "Check the address, and that the server is running.";
    }
    case "login_required":
      return `Log in with: ${loginCommand(source, server)}`;
    case "unknown_server":
      return "Use one of those names.";
    case "unknown_tool":
      return `List the tools with: ${source.command("tools")}`;
    case "tool_changed":
      return `See what differs with: ${source.command("doctor")}\nAccept it with: ${source.command("lock")}`;
    case "circuit_open":
      return `The server keeps failing. Look into it with: ${source.command("doctor")}`;
    case "input_required":
      return "Run the command in a terminal, where a server's form can be filled in. Sampling and roots are not offered.";
    case "approval_required":
      return "Run the command in a terminal, or add --approve.";
    case "server_error":
      return BUSY_STATUSES.includes(status) ? undefined : "The server refused the request. --json shows its own error.";
    case "invalid_output":
      // With no server it is about a model's answer, and not a tool's result.
      return server === undefined
        ? undefined
        : "The tool ran, but broke its own outputSchema. --json shows its result.";
  }
}

/** An error as the command line tells it: with the config's file and line, and a hint that can be typed. */
export function explain(error: ErrorData, source: Source): ErrorData {
  const needsPlace = error.code === "invalid_config" && !(error.data as { file?: string } | undefined)?.file;
  const located = needsPlace ? source.locate(error, "agent") : error;
  // The lines after the first are a command's own additions, such as how to resume a thread.
  const [first, ...added] = error.hint.split("\n");
  return { ...located, hint: [hintFor(error, source) ?? first, ...added].join("\n") };
}

/** A warning about a setting gets its line. */
export function warningText({ server, message }: HubEvent & { type: "warning" }, source: Source): string {
  if (server) return warningWithServer({ server, message });
  const located = source.locate<{ message: string; data?: unknown }>({ message });
  return (located.data as { line?: number } | undefined)?.line ? located.message : message;
}

export function showWarning(event: HubEvent & { type: "warning" }, source: Source): void {
  err.line(yellow("warning: "), hangingIndent(warningText(event, source), 2));
}

const nobodyToAsk = () => Promise.reject(new Error("it is about no caller's call"));

/**
 * Connects as a gateway's hub does, whose callers may be asked things. Some servers list other tools then, and none need
 * be started again for it.
 */
export const AS_GATEWAY: ConnectOptions = { onElicit: nobodyToAsk, onSample: nobodyToAsk };

export async function withHub(source: Source, use: (hub: Hub) => Promise<number>, options: ConnectOptions = {}) {
  const onEvent = (event: HubEvent) => {
    if (event.type === "warning") showWarning(event, source);
  };
  let hub: Hub | undefined;
  try {
    status("Connecting…");
    hub = await unlessStopped(
      connect(source.config, {
        // Not a copy, since on Windows only `process.env` itself ignores the case of a name.
        env: Object.create(process.env, { workspaceFolder: { value: source.workspaceFolder } }),
        store: loginsAndPinsOf(source.file),
        storeCatalogs: false,
        code: codeMode(),
        onEvent,
        onElicit: hasTerminal ? onElicit : undefined,
        ...options,
      }),
    );
    endLine();
    return await use(hub);
  } catch (error) {
    throw error instanceof WaypostError ? new WaypostError(explain(error.toJSON(), source)) : error;
  } finally {
    await hub?.close();
  }
}

/** Says which servers' tools are missing, and gives the reasons. One with a replica that is up does not count. */
export function warnOfMissing(hub: Hub, source: Source, only?: string): ErrorData[] {
  const servers = Object.entries(hub.status());
  const served = new Set(servers.filter(([, { error }]) => !error).map(([name, { replicaOf }]) => replicaOf ?? name));
  const missing = servers.flatMap(([name, { error, replicaOf }]) =>
    error && !served.has(replicaOf ?? name) && (only ?? name) === name ? [explain(error, source)] : [],
  );
  for (const error of missing) showError(error, yellow("warning:"));
  return missing;
}
