// Writing the definitions of all tools to a file, which every command then holds the servers to.

import { writeFileSync } from "node:fs";
import type { Hub, HubEvent, ToolChange } from "waypost";
import { counted } from "../../common/text.ts";
import { EXIT, mistake, reasonOf } from "../failure.ts";
import type { Pins } from "../input/lock.ts";
import { type CommonOptions, openSource, serversOf } from "../input/source.ts";
import { AS_GATEWAY, showWarning, withHub } from "../session.ts";
import { unlessStopped } from "../stopping.ts";
import { bold, dim, err, out } from "../terminal/output.ts";
import { oneLine, toJson } from "../terminal/text.ts";
import { changeInWords, showDifferences } from "../terminal/tool-changes.ts";

type Changes = Record<string, ToolChange[]>;

const byName = <Value>(entries: Iterable<[string, Value]>) =>
  Object.fromEntries([...entries].sort(([one], [other]) => (one < other ? -1 : 1)));

async function changesOf(hub: Hub): Promise<Changes> {
  const primaries = Object.entries(hub.status()).filter(([, { replicaOf }]) => !replicaOf);
  const changes = primaries.map(async ([name]) => [name, await hub.toolChanges(name)] as const);
  return Object.fromEntries(await unlessStopped(Promise.all(changes)));
}

/** What has not changed stays as it was written, so that the file's diff shows only what has. */
function updated(pins: Pins, changes: Changes): Pins {
  const servers = Object.entries(pins).map(([server, pinned]): [string, Pins[string]] => {
    const tools = new Map(Object.entries(pinned));
    for (const { tool, after } of changes[server] ?? []) after ? tools.set(tool, after) : tools.delete(tool);
    return [server, byName(tools)];
  });
  return byName(servers);
}

function show(changes: Changes, gone: string[], before: Pins): void {
  for (const [server, list] of Object.entries(changes)) {
    if (!Object.hasOwn(before, server)) {
      out.line(bold(oneLine(server)), ` is new, with ${counted(list.length, "tool")}`);
      continue;
    }
    for (const change of list) {
      out.line(bold(changeInWords(server, change)));
      showDifferences(change);
    }
  }
  for (const server of gone) out.line(bold(oneLine(server)), " has gone");
}

function write(file: string, pins: Pins): void {
  try {
    writeFileSync(file, `${toJson(pins, 2)}\n`);
  } catch (error) {
    throw mistake(`cannot write ${file}: ${reasonOf(error)}`, "Check that its folder is yours.");
  }
}

export async function lock(_: undefined, options: CommonOptions & { check?: boolean }): Promise<number> {
  const source = await openSource(undefined, options);
  if (!source.lock) throw mistake("a lock file belongs to a config file", "Put the server in waypost.json.");
  const { file, isOverridden } = source.lock;
  const before = source.config.pins ?? {};
  const declared = [...serversOf(source.config)].filter(([, { replicaOf }]) => !replicaOf).map(([name]) => name);
  const pins: Pins = Object.fromEntries(
    declared.map((name) => [name, Object.hasOwn(before, name) ? (before[name] ?? {}) : {}]),
  );
  const gone = Object.keys(before).filter((name) => !declared.includes(name));

  async function compare(hub: Hub): Promise<number> {
    const changes = await changesOf(hub);
    const differs = ([server, list]: [string, ToolChange[]]) => list.length > 0 || !Object.hasOwn(before, server);
    const isCurrent = gone.length === 0 && !Object.entries(changes).some(differs);
    if (!options.check) write(file, updated(pins, changes));
    if (options.json) out.json({ file, current: isCurrent, changes }, 2);
    else {
      show(changes, gone, before);
      if (!options.check) err.line(dim(`Wrote ${file}. Review it, and commit it.`));
      else err.line(isCurrent ? dim("The pins are current.") : `To accept this, run: ${source.command("lock")}`);
      if (!options.check && (isOverridden || source.isWorkerVariable)) err.line("Copy it into the config's `pins`.");
    }
    return options.check && !isCurrent ? EXIT.failed : EXIT.ok;
  }

  const onEvent = (event: HubEvent) => {
    if (event.type === "warning" && event.code !== "tool_changed") showWarning(event, source);
  };
  return withHub({ ...source, config: { ...source.config, pins } }, compare, { ...AS_GATEWAY, onEvent });
}
