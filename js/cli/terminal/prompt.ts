// Questions for the person at the terminal.

import { createInterface } from "node:readline";
import { setImmediate as afterInput, setTimeout as sleep } from "node:timers/promises";
import { stop, stopping } from "../stopping.ts";
import { bold, dim, endLine, err, type Part } from "./output.ts";

/** Long enough to read what the terminal had buffered. */
const TYPED_AHEAD_MS = 30;

export const hasTerminal = Boolean(process.stdin.isTTY && process.stderr.isTTY);

/** The person pressed Ctrl-D, or the question is no longer open. */
export class Unanswered extends Error {}

interface AskOptions {
  /** Text to edit. */
  initial?: string;
  /** Earlier answers, for the arrow keys. The answer is added. */
  history?: string[];
  signal?: AbortSignal;
}

export async function ask(question: Part[], { initial, history, signal }: AskOptions = {}): Promise<string> {
  endLine();
  // What was typed before the question was shown is no answer to it.
  process.stdin.setRawMode(true).resume();
  await sleep(TYPED_AHEAD_MS);
  // On a busy machine, the timer can come before any reading.
  await afterInput();
  const lines = createInterface({
    input: process.stdin,
    output: process.stderr,
    prompt: err.render([...question, " "]),
    history,
    signal: AbortSignal.any(signal ? [stopping, signal] : [stopping]),
  });
  const answer = await new Promise<string | undefined>((resolve) => {
    const given: string[] = [];
    // Lines that come at once were pasted, and are one answer.
    lines.on(
      "line",
      (line) => given.push(line) === 1 && setImmediate(() => resolve([...given, lines.line].join("\n"))),
    );
    lines.on("SIGINT", () => stop("SIGINT")).on("close", () => given.length === 0 && resolve(undefined));
    lines.prompt();
    if (initial) lines.write(initial);
  });
  if (answer === undefined || lines.line) err.line();
  lines.close();
  stopping.throwIfAborted();
  if (answer === undefined) throw new Unanswered();
  return answer.trim();
}

/** Each choice is taken whole or by its first letter. There is no default, so a stray Enter decides nothing. */
export async function choose<Choice extends string>(question: string, choices: Choice[], signal?: AbortSignal) {
  const offer = choices.map((choice) => `[${choice[0]}]${choice.slice(1)}`).join(", ");
  for (;;) {
    const answer = (await ask([bold(question), " ", dim(`${offer}:`)], { signal })).toLowerCase();
    const chosen = choices.find((choice) => answer === choice || answer === choice[0]);
    if (chosen) return chosen;
  }
}

/** Opens a question's lines, so that it stands out from what a run prints. */
export const heading = (text: string) => err.line("\n", bold(`? ${text}`));
