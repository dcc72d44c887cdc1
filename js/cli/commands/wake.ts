// Going on with the threads that wait: `wake` for a time, and `send` for an event.
import type { WokenRun } from "waypost";
import { counted } from "../../common/text.ts";
import { EXIT, showError } from "../failure.ts";
import { parseJson, parseValue } from "../input/arguments.ts";
import { readText } from "../input/document.ts";
import { type CommonOptions, openSource } from "../input/source.ts";
import { chooseGraph, graphNames, openGraph, type State, type Summary } from "../run/graphs.ts";
import { showInterrupt } from "../run/interrupts.ts";
import { warnOfMissing, withHub } from "../session.ts";
import { stopping } from "../stopping.ts";
import { threadsOf } from "../storage.ts";
import { bold, dim, err, out } from "../terminal/output.ts";
import { hangingIndent, oneLine } from "../terminal/text.ts";
import { graphOfThread } from "./threads.ts";

type Woken = WokenRun<State, Summary>;

const hasFailed = (run: Woken) => run.status === "failed";

function showRun(run: Woken): void {
  out.line(bold(oneLine(run.thread)), "  ", run.status);
  if ("error" in run) showError(run.error);
  else {
    if (run.text) out.line("  ", hangingIndent(run.text, 2));
    run.interrupts.forEach(showInterrupt);
  }
}

export async function wake(_: undefined, options: CommonOptions & { graph?: string; watch?: boolean; all?: boolean }) {
  const source = await openSource(undefined, options);
  const all = graphNames(source);
  const names = options.graph === undefined && all.length > 0 ? all : [chooseGraph(source, options.graph)];
  return withHub(source, async (hub) => {
    warnOfMissing(hub, source);
    const store = threadsOf(source.file, { wakesAll: options.all });
    const graphs = names.map((name) => openGraph(hub, source, name, store).graph);
    const onRun = (run: Woken) => (options.json ? out.json(run) : showRun(run));
    if (options.watch) err.line(dim("Waking threads as they come due. Ctrl-C stops."));
    const signal = options.watch ? stopping : undefined;
    const runs = (await Promise.all(graphs.map((graph) => graph.wake({ signal, onRun })))).flat();
    if (!options.watch && !options.json) err.line(dim(counted(runs.length, "run")));
    return runs.some(hasFailed) ? EXIT.failed : EXIT.ok;
  });
}

async function readPayload(word: string | undefined): Promise<unknown> {
  if (word === "-") return parseJson("the standard input", await readText(word, "invalid_input"));
  if (word?.startsWith("@")) return parseJson(word.slice(1), await readText(word.slice(1), "invalid_input"));
  // What begins as JSON and is not is a mistake, and no text.
  return word === undefined ? null : /^\s*[{[]/.test(word) ? parseJson("the payload", word) : parseValue(word);
}

interface SendOptions extends CommonOptions {
  thread: string;
  graph?: string;
  key?: string;
}

export async function send(name: string, options: SendOptions, [, word]: string[]): Promise<number> {
  const { thread, key: idempotencyKey } = options;
  const [source, payload] = [await openSource(undefined, options), await readPayload(word)];
  const own = await graphOfThread(thread);
  const graph = chooseGraph(source, options.graph ?? own);
  return withHub(source, async (hub) => {
    warnOfMissing(hub, source);
    const sent = await openGraph(hub, source, graph).graph.send(name, payload, { thread, idempotencyKey });
    if (options.json) out.json(sent, 2);
    else if (sent.duplicate) err.line("The thread has had this event before.");
    else if (own === undefined) err.line(`There is no thread "${oneLine(thread)}" yet. The event is kept for it.`);
    else if (!sent.run) err.line("The event is kept until the thread waits for it.");
    if (sent.run && !options.json) showRun(sent.run);
    return sent.run && hasFailed(sent.run) ? EXIT.failed : EXIT.ok;
  });
}
