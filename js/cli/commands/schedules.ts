// Input that a thread is given at set times. `waypost wake` runs it.
import { type NewSchedule, type Schedule, WaypostError } from "waypost";
import { counted } from "../../common/text.ts";
import { EXIT } from "../failure.ts";
import { readArguments } from "../input/arguments.ts";
import { type CommonOptions, openSource } from "../input/source.ts";
import { chooseGraph, openGraph, readInput } from "../run/graphs.ts";
import { withHub } from "../session.ts";
import { threadsOf } from "../storage.ts";
import { bold, cyan, dim, err, out } from "../terminal/output.ts";
import { isoTime, oneLine, toJson } from "../terminal/text.ts";
import { graphOfThread, readerOf } from "./threads.ts";

interface OnThread extends CommonOptions {
  thread: string;
}

interface AddOptions extends OnThread {
  graph?: string;
  id?: string;
  cron?: string;
  timezone?: string;
  at?: string;
  context?: string[];
}

function show({ id, cron, timezone, next, input }: Schedule): void {
  const times = cron === undefined ? "once" : oneLine(`${cron} (${timezone})`);
  out.line(bold(oneLine(id)), `  ${isoTime(next)}  ${times}  `, dim(oneLine(toJson(input), 60)));
}

export async function addSchedule(words: string[], options: AddOptions): Promise<number> {
  const { thread, id, cron, timezone, at } = options;
  const source = await openSource(undefined, options);
  const name = chooseGraph(source, options.graph ?? (await graphOfThread(thread)));
  const context = options.context && (await readArguments(options.context));
  return withHub(source, async (hub) => {
    const runnable = openGraph(hub, source, name);
    // The core says what is wrong with a mix of these.
    const schedule = { id, cron, timezone, at, input: await readInput(runnable, words) } as NewSchedule<unknown>;
    const saved = await runnable.graph.schedule(schedule, { thread, context });
    if (options.json) out.json(saved, 2);
    else {
      show(saved);
      err.line(dim("Schedules run while this does: "), cyan(source.command("wake", "--watch")));
    }
    return EXIT.ok;
  });
}

export async function listSchedules(_: undefined, { thread, json }: OnThread): Promise<number> {
  const schedules = await (await readerOf(thread)).schedules({ thread });
  if (json) out.json({ schedules }, 2);
  else {
    schedules.forEach(show);
    err.line(dim(counted(schedules.length, "schedule")));
  }
  return EXIT.ok;
}

export async function removeSchedule(id: string, options: OnThread): Promise<number> {
  const [{ thread, json }, { file }] = [options, await openSource(undefined, options)];
  if (!(await (await readerOf(thread, threadsOf(file))).unschedule(id, { thread }))) {
    const hint = "List them with: waypost schedules list --thread <id>";
    throw new WaypostError({ code: "invalid_input", message: `there is no schedule "${id}"`, hint });
  }
  if (json) out.json({ removed: id });
  else err.line("Removed.");
  return EXIT.ok;
}
