// One thread of a graph, run until it is done or needs what this command cannot give.

import { type Hub, type Interrupt, type Run, type RunEvent, WaypostError } from "waypost";
import { AGENT } from "../../common/config.ts";
import { isSafeToDrop, isWait } from "../../common/interrupts.ts";
import { EXIT } from "../failure.ts";
import type { Source } from "../input/source.ts";
import { logIn } from "../loopback.ts";
import { loginCommand } from "../session.ts";
import { stopping } from "../stopping.ts";
import { cyan, err, out, yellow } from "../terminal/output.ts";
import { hasTerminal, Unanswered } from "../terminal/prompt.ts";
import { toJson } from "../terminal/text.ts";
import type { Runnable, State, Summary } from "./graphs.ts";
import { answersTo, askAbout, readAnswers, showInterrupt } from "./interrupts.ts";
import { Transcript } from "./transcript.ts";

type Event = RunEvent<State, Summary>;

/** All but `values`, which would print the whole state again at each step. */
const EVENTS: Event["type"][] = [
  "node_start",
  "token",
  "reasoning",
  "summary",
  "fallback",
  "tool_start",
  "tool_progress",
  "tool_end",
  "retry",
  "update",
  "interrupt",
  "end",
];

export class Thread {
  readonly id: string;
  readonly #hub: Hub;
  readonly #source: Source;
  readonly #runnable: Runnable;
  readonly #transcript: Transcript | undefined;
  readonly #options: { thread: string; signal: AbortSignal; events: Event["type"][] };
  /** Whether this command has run any of it. */
  hasRun = false;

  constructor(hub: Hub, source: Source, runnable: Runnable, id: string, json?: boolean) {
    [this.id, this.#hub, this.#source, this.#runnable] = [id, hub, source, runnable];
    this.#transcript = json ? undefined : new Transcript(runnable);
    this.#options = { thread: id, signal: stopping, events: EVENTS };
  }

  /** The command that resumes this thread. */
  command(...words: string[]): string {
    const { name } = this.#runnable;
    return this.#source.command("run", ...(name === AGENT ? [] : ["--graph", name]), "--thread", this.id, ...words);
  }

  /** Each of `send` and `resume` gives an exit code. */
  async send(input: unknown, discardPending?: boolean): Promise<number> {
    try {
      const { graph, context, ifBusy } = this.#runnable;
      return await this.#follow(graph.stream(input, { ...this.#options, discardPending, context, ifBusy }));
    } catch (error) {
      if (!(error instanceof WaypostError) || error.code !== "thread_interrupted") throw error;
      throw new WaypostError({ ...error.toJSON(), hint: await this.#hintForRefusedInput(input) });
    }
  }

  /** The hint repeats all of the input, since input that came from a pipe or a chat is saved nowhere else. */
  async #hintForRefusedInput(input: unknown): Promise<string> {
    const { status, interrupts } = await this.#runnable.graph.getState({ thread: this.id });
    const isInDoubt = status !== "interrupted" || !interrupts.every(isSafeToDrop);
    const word = typeof input === "string" ? input : toJson(input);
    const words = word.startsWith("-") ? ["--", word] : [word];
    const risk = isInDoubt ? " A write may have taken effect, and could then be made twice." : "";
    return [
      `The input was not taken. First go on with: ${this.command()}`,
      `Then give it again with: ${this.command(...words)}`,
      `Or add --discard-pending, to drop what the thread waits on.${risk}`,
    ].join("\n");
  }

  /** `given` are the values of `--answer`. */
  async resume(given: string[]): Promise<number> {
    const { interrupts } = await this.#runnable.graph.getState({ thread: this.id });
    // The user may have logged in since. If not, the run pauses again.
    const logins = interrupts.filter(({ kind }) => kind === "login").map(({ id }) => [id, {}]);
    return this.#follow(this.#answer(interrupts, { ...Object.fromEntries(logins), ...readAnswers(given, interrupts) }));
  }

  #answer(interrupts: Interrupt[], answers: Record<string, unknown>): AsyncIterable<Event> {
    for (const interrupt of interrupts) this.#transcript?.recordAnswer(interrupt, answers[interrupt.id]);
    return this.#runnable.graph.streamResume(answers, this.#options);
  }

  async #follow(first: AsyncIterable<Event>): Promise<number> {
    let run = await this.#show(first);
    while (run.status === "interrupted") {
      if (run.queued) err.line(yellow("The input is queued."), " It runs when the thread is done.");
      const answers = hasTerminal && !run.interrupts.every(isWait) && (await this.#ask(run.interrupts));
      if (!answers) return this.#leavePaused(run.interrupts);
      run = await this.#show(this.#answer(run.interrupts, answers));
    }
    if (run.status === "done") {
      this.#transcript?.finish(run);
      return EXIT.ok;
    }
    const budget = run.reason?.replace(/_(.)/, (_, letter) => letter.toUpperCase());
    err.line(yellow(`The run stopped at its ${budget}.`), " Go on with: ", cyan(this.command()));
    return EXIT.paused;
  }

  async #show(events: AsyncIterable<Event>): Promise<Run<State> & Summary> {
    let end: (Run<State> & Summary) | undefined;
    for await (const event of events) {
      this.hasRun = true;
      if (this.#transcript) this.#transcript.show(event);
      else out.json(event);
      if (event.type === "end") end = event;
    }
    if (end) return end;
    throw new WaypostError({ code: "internal", message: "the run gave no last event", hint: "Please report this." });
  }

  async #ask(interrupts: Interrupt[]): Promise<Record<string, unknown> | undefined> {
    const answers: Record<string, unknown> = {};
    const loggedIn = new Set<string>();
    try {
      for (const interrupt of interrupts) {
        if (isWait(interrupt)) continue;
        const isSettled = interrupt.kind === "login" && loggedIn.has(interrupt.server);
        answers[interrupt.id] = isSettled ? {} : await askAbout(interrupt, (server) => logIn(this.#hub, server, true));
        if (interrupt.kind === "login") loggedIn.add(interrupt.server);
      }
    } catch (error) {
      if (error instanceof Unanswered) return;
      throw error;
    }
    err.line();
    return answers;
  }

  #leavePaused(interrupts: Interrupt[]): number {
    const [waits, questions] = [interrupts.filter(isWait), interrupts.filter((each) => !isWait(each))];
    for (const wait of waits) {
      showInterrupt(wait);
      const send = wait.kind === "event" && this.#source.command("send", wait.name, "--thread", this.id);
      if (send) err.line("  Send it with: ", cyan(send));
      if (wait.until !== undefined) err.line("  When the time has come, run: ", cyan(this.#source.command("wake")));
    }
    if (questions.length === 0) return EXIT.paused;
    for (const interrupt of hasTerminal ? [] : questions) {
      showInterrupt(interrupt);
      if (interrupt.kind === "login") err.line("  Log in with: ", cyan(loginCommand(this.#source, interrupt.server)));
      else {
        for (const answer of answersTo(interrupt)) err.line("  ", cyan(`--answer ${interrupt.id}=${answer}`));
      }
    }
    const onlyLogins = questions.every(({ kind }) => kind === "login");
    const how = hasTerminal || onlyLogins ? " Go on with: " : " Run this in a terminal, or with an --answer:\n  ";
    err.line("\n", yellow("The run is paused."), how, cyan(this.command()));
    if (interrupts.some(({ kind }) => kind === "outcome_unknown")) return EXIT.unknown;
    return onlyLogins ? EXIT.login : EXIT.paused;
  }
}
