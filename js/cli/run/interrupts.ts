// The questions that pause a run, answered in the terminal or by `--answer`.

import { type Interrupt, WaypostError } from "waypost";
import { eventsOf, resultAnswer, type Wait, waitInWords } from "../../common/interrupts.ts";
import { commandLine } from "../../common/text.ts";
import { mistake, showError } from "../failure.ts";
import { parseJson, parseValue } from "../input/arguments.ts";
import { isRecord } from "../input/document.ts";
import { answerRequest, showRequest } from "../input/form.ts";
import { showCall } from "../terminal/content.ts";
import { err } from "../terminal/output.ts";
import { ask, choose, heading, Unanswered } from "../terminal/prompt.ts";
import { hangingIndent, isoTime, oneLine, toJson } from "../terminal/text.ts";

/** The words that `--answer` takes in place of JSON. */
const SHORT_ANSWERS: Record<Interrupt["kind"], Record<string, unknown>> = {
  approval: { yes: { approved: true }, no: { approved: false } },
  elicitation: { yes: { action: "accept" }, no: { action: "decline" } },
  outcome_unknown: { retry: { action: "retry" }, fail: { action: "fail" } },
  diverged: { send: { action: "send" }, fail: { action: "fail" } },
  login: {},
  input: {},
  tool: {},
  timer: {},
  event: {},
};

export function showInterrupt(interrupt: Interrupt): void {
  const who = interrupt.path?.length ? ` (for ${interrupt.path.join(" › ")})` : "";
  switch (interrupt.kind) {
    case "approval":
      showCall(`${interrupt.tool} needs approval${who}`, interrupt.arguments);
      break;
    case "outcome_unknown":
      showCall(`${interrupt.tool} may or may not have run${who}`, interrupt.arguments);
      if (interrupt.cause) err.line("  ", hangingIndent(interrupt.cause, 2));
      break;
    case "diverged":
      showCall(`${interrupt.tool} would be sent in place of an earlier write${who}`, interrupt.arguments);
      for (const { tool = "a write", arguments: args } of interrupt.earlier) {
        err.line("  Already sent: ", oneLine(tool), args ? ` ${toJson(args)}` : "");
      }
      break;
    case "elicitation":
      showRequest(interrupt.server, interrupt.request);
      break;
    case "login":
      heading(`${interrupt.server} needs a login${who}`);
      break;
    case "tool":
      showCall(`${interrupt.tool} waits for its result${who}`, interrupt.arguments);
      break;
    case "timer":
    case "event":
      heading(`${interrupt.node} ${waitInWords(eventsOf(interrupt), interrupt.until, isoTime)}${who}`);
      break;
    case "input":
      showCall(`${interrupt.node} asks${who}`, interrupt.value);
  }
}

/** What to put after `--answer <id>=`. */
export function answersTo(interrupt: Interrupt): string[] {
  if (interrupt.kind === "input") return ["<any JSON>"];
  if (interrupt.kind === "tool") return [commandLine('{"result": …}'), commandLine('{"error": "…"}')];
  if (interrupt.kind !== "elicitation" || interrupt.request.mode === "url") {
    return Object.keys(SHORT_ANSWERS[interrupt.kind]);
  }
  const fields = Object.keys(interrupt.request.requestedSchema.properties ?? {}).map((name) => `${toJson(name)}: …`);
  return [commandLine(`{"action": "accept", "content": {${fields.join(", ")}}}`), "no"];
}

/** From the values of `--answer`. The core checks the ids and the shapes. */
export function readAnswers(given: string[], open: Interrupt[]): Record<string, unknown> {
  const read = (option: string) => {
    const [, id, text = ""] = option.match(/^([^=]+)=(.*)$/s) ?? [];
    if (!id)
      throw mistake(
        "an --answer has no id",
        `Write <id>=<answer>. The open ones are: ${open.map(({ id }) => id).join(", ") || "none"}`,
      );
    const short = SHORT_ANSWERS[open.find((each) => each.id === id)?.kind ?? "input"];
    return [id, Object.hasOwn(short, text) ? short[text] : parseValue(text)];
  };
  return Object.fromEntries(given.map(read));
}

async function edit(args: Record<string, unknown>): Promise<Record<string, unknown>> {
  for (let text = toJson(args); ; ) {
    text = await ask(["Arguments:"], { initial: text.replaceAll("\n", " ") });
    try {
      const value = parseJson("the arguments", text);
      if (isRecord(value)) return value;
      throw mistake("the arguments must be an object", 'Write them as { "name": "value" }.');
    } catch (error) {
      if (!(error instanceof WaypostError)) throw error;
      showError(error);
    }
  }
}

async function approve({ tool, arguments: proposed }: Interrupt & { kind: "approval" }) {
  let edited: Record<string, unknown> | undefined;
  for (;;) {
    const choice = await choose("Call it?", ["yes", "no", "edit"]);
    if (choice === "yes") return { approved: true, arguments: edited };
    if (choice === "no") return { approved: false, reason: (await ask(["Why not? (optional):"])) || undefined };
    edited = await edit(edited ?? proposed);
    showCall(`${tool}, as edited`, edited);
  }
}

/** Throws `Unanswered` if the person leaves it for later. */
export async function askAbout(
  interrupt: Exclude<Interrupt, Wait>,
  logIn: (server: string) => Promise<void>,
): Promise<unknown> {
  showInterrupt(interrupt);
  switch (interrupt.kind) {
    case "approval":
      return approve(interrupt);
    case "elicitation":
      return answerRequest(interrupt.request);
    case "login":
      if ((await choose("Log in now?", ["yes", "no"])) === "no") throw new Unanswered();
      await logIn(interrupt.server);
      return {};
    case "outcome_unknown": {
      const action = await choose("Check whether it took effect. Then:", ["retry", "done", "fail"]);
      return action === "done" ? resultAnswer("The user checked, and says that the call took effect.") : { action };
    }
    case "diverged": {
      const action = await choose("Sending it undoes nothing. Send it as well?", ["send", "result", "fail"]);
      return action === "result" ? resultAnswer(await ask(["Its result:"])) : { action };
    }
    case "tool":
      return { result: parseValue(await ask(["Its result:"])) };
    case "input":
      return parseValue(await ask(["Answer:"]));
  }
}
