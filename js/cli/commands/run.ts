import { randomBytes } from "node:crypto";
import { WaypostError } from "waypost";
import { EXIT, mistake } from "../failure.ts";
import { readArguments } from "../input/arguments.ts";
import { type CommonOptions, openSource, type Source } from "../input/source.ts";
import { chooseGraph, openGraph, type Runnable, readInput, withModel } from "../run/graphs.ts";
import { Thread } from "../run/thread.ts";
import { warnOfMissing, withHub } from "../session.ts";
import { bold, dim, err } from "../terminal/output.ts";
import { ask, hasTerminal, Unanswered } from "../terminal/prompt.ts";

interface Options extends CommonOptions {
  graph?: string;
  thread?: string;
  model?: string;
  context?: string[];
  answer?: string[];
  discardPending?: boolean;
  ifBusy?: Runnable["ifBusy"];
}

async function chat(thread: Thread, discardPending?: boolean): Promise<number> {
  const history: string[] = [];
  err.line(dim("Type a message. Ctrl-D ends the chat."));
  for (;;) {
    const message = await ask([bold("›")], { history }).catch((error) => {
      if (!(error instanceof Unanswered)) throw error;
    });
    if (message === undefined) return EXIT.ok;
    if (!message) continue;
    // The flag was given for what was pending then, and not for what may come up later.
    const code = await thread.send(message, discardPending && !thread.hasRun);
    if (code !== EXIT.ok) return code;
    err.line();
  }
}

/** `undefined` if the thread does not exist. */
async function statusOf({ graph }: Runnable, thread: string | undefined) {
  try {
    return thread === undefined ? undefined : (await graph.getState({ thread })).status;
  } catch (error) {
    if (!(error instanceof WaypostError) || error.code !== "unknown_thread") throw error;
  }
}

async function begin(thread: Thread, runnable: Runnable, words: string[], options: Options): Promise<number> {
  const { thread: id, answer = [], discardPending } = options;
  if (words.length > 0) return thread.send(await readInput(runnable, words), discardPending);
  const status = await statusOf(runnable, id);
  const isPending = status !== undefined && status !== "done";
  if (runnable.takesText && hasTerminal && answer.length === 0 && (!isPending || discardPending)) {
    return chat(thread, discardPending);
  }
  if (discardPending) throw mistake("--discard-pending needs new input", "Give a message, or values for the state.");
  if (status) return thread.resume(answer);
  if (id !== undefined) {
    // A mistyped id must not start a flow afresh.
    const hint = `Check the id. To begin a thread by this name, give it input${runnable.takesText ? "" : ", such as {}"}.`;
    throw new WaypostError({ code: "unknown_thread", message: `there is no thread "${id}"`, hint });
  }
  if (!runnable.takesText) return thread.send({});
  throw mistake("no message is given", "Give one as an argument, or - to read it from the standard input.");
}

/** The commands that it suggests repeat `--model` and `--context`, since the next message needs them too. */
async function openSourceOf({ model, context = [], ...options }: Options): Promise<Source> {
  const plain = await openSource(undefined, options);
  const source = model === undefined ? plain : withModel(plain, model, options.graph);
  const flags = [...(model === undefined ? [] : ["--model", model]), ...context.flatMap((word) => ["--context", word])];
  return { ...source, command: (name, ...words) => source.command(name, ...(name === "run" ? flags : []), ...words) };
}

export async function run(words: string[], options: Options): Promise<number> {
  if (options.answer && (options.thread === undefined || words.length > 0)) {
    throw mistake(
      "--answer goes with --thread, and with no other input",
      "Use the command that the paused run printed.",
    );
  }
  const source = await openSourceOf(options);
  const context = options.context && (await readArguments(options.context));
  const name = chooseGraph(source, options.graph);
  return withHub(source, async (hub) => {
    const runnable = { ...openGraph(hub, source, name), context, ifBusy: options.ifBusy };
    const thread = new Thread(hub, source, runnable, options.thread ?? randomBytes(5).toString("hex"), options.json);
    warnOfMissing(hub, source);
    try {
      const code = await begin(thread, runnable, words, options);
      const isNew = options.thread === undefined && thread.hasRun && !options.json;
      if (code === EXIT.ok && isNew && runnable.takesText) err.line(dim(`Say more with: ${thread.command()}`));
      return code;
    } catch (error) {
      if (!(error instanceof WaypostError)) throw error;
      const data = error.toJSON();
      if (data.code === "thread_mismatch")
        data.hint = "Name the thread's own graph with --graph, or use another thread.";
      // Resuming is not suggested for input that a node cannot use, which would fail again, nor for input that was
      // refused, whose hint already says what to do.
      else if (thread.hasRun && data.code !== "invalid_input" && data.code !== "thread_interrupted") {
        data.hint = data.code === "aborted" ? "" : data.hint;
        throw new WaypostError({
          ...data,
          thread: thread.id,
          hint: `${data.hint}\nGo on with: ${thread.command()}`.trim(),
        });
      }
      throw new WaypostError(data);
    }
  });
}
