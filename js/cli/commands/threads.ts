// The threads that `run` has kept. A thread's log describes itself, so these need no config and no server.

import { END, type Message, START, StateGraph, type Store, type ThreadInfo, WaypostError } from "waypost";
import { waitInWords } from "../../common/interrupts.ts";
import { counted } from "../../common/text.ts";
import { EXIT } from "../failure.ts";
import type { CommonOptions } from "../input/source.ts";
import { showInterrupt } from "../run/interrupts.ts";
import { showState } from "../run/transcript.ts";
import { threads } from "../storage.ts";
import { resultText } from "../terminal/content.ts";
import { bold, cyan, dim, err, out } from "../terminal/output.ts";
import { hangingIndent, isoTime, oneLine, toJson } from "../terminal/text.ts";

/** A graph that can open the threads of the graph `name`. */
const reader = (name?: string, store: Store = threads) =>
  new StateGraph({}).addEdge(START, END).compile({ store, name });

async function allThreads(): Promise<ThreadInfo[]> {
  const all: ThreadInfo[] = [];
  for (;;) {
    const page = await reader().listThreads({ after: all.at(-1)?.thread });
    if (page.length === 0) return all;
    all.push(...page);
  }
}

function find(all: ThreadInfo[], id: string): ThreadInfo {
  const found = all.find(({ thread }) => thread === id);
  if (found) return found;
  const hint = "List them with: waypost threads list";
  throw new WaypostError({ code: "unknown_thread", message: `there is no thread "${id}"`, hint });
}

/** The name of its graph, or `undefined` if there is no such thread. */
export const graphOfThread = async (id: string) => (await allThreads()).find(({ thread }) => thread === id)?.graph;

/** A graph that can open this thread, which must exist. */
export const readerOf = async (id: string, store?: Store) => reader(find(await allThreads(), id).graph, store);

const summaryOf = ({ graph, status, updatedAt = 0, waiting }: ThreadInfo) =>
  [
    status.padEnd("interrupted".length),
    isoTime(updatedAt),
    oneLine(graph ?? ""),
    ...(waiting ? [oneLine(waitInWords(waiting.events, waiting.until, isoTime))] : []),
  ].join("  ");

export async function listThreads(_: undefined, { json }: CommonOptions): Promise<number> {
  const all = (await allThreads()).sort((a, b) => (b.updatedAt ?? 0) - (a.updatedAt ?? 0));
  if (json) out.json({ threads: all }, 2);
  else {
    const width = all.reduce((widest, { thread }) => Math.max(widest, oneLine(thread).length), 0);
    for (const info of all) out.line(bold(oneLine(info.thread).padEnd(width)), "  ", summaryOf(info));
    err.line(dim(counted(all.length, "thread")));
  }
  return EXIT.ok;
}

function showMessage({ role, agent, content, toolCalls = [] }: Message): void {
  const text = Array.isArray(content)
    ? resultText({ content })
    : typeof content === "string"
      ? content
      : toJson(content);
  if (text) out.line(bold(`${oneLine(String(agent ?? role))}: `), hangingIndent(text, 2));
  for (const call of toolCalls) out.line(cyan("→ "), oneLine(call.name), " ", dim(toJson(call.arguments)));
}

export async function showThread(id: string, { json }: CommonOptions): Promise<number> {
  const stored = await (await readerOf(id)).getState({ thread: id });
  if (json) out.json(stored, 2);
  else {
    const { messages, ...others } = stored.state as Record<string, unknown>;
    out.line(bold(oneLine(id)), "  ", summaryOf(stored));
    const isConversation = Array.isArray(messages) && messages.every((message) => message?.role);
    if (isConversation) messages.forEach(showMessage);
    showState(isConversation ? others : stored.state);
    if (stored.error) out.line(bold("error: "), hangingIndent(stored.error.message, 2));
    stored.interrupts.forEach(showInterrupt);
  }
  return EXIT.ok;
}

export async function deleteThreads(ids: string[], { json }: CommonOptions): Promise<number> {
  const all = await allThreads();
  // With one id mistyped, nothing is deleted.
  const deleted = [...new Set(ids)].map((id) => find(all, id));
  for (const { thread, graph } of deleted) await reader(graph).deleteThread({ thread });
  if (json) out.json({ deleted: deleted.map(({ thread }) => thread) });
  else err.line(`Deleted ${counted(deleted.length, "thread")}.`);
  return EXIT.ok;
}
