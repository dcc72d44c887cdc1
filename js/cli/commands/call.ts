import { type Hub, type Tool, type ToolCallOptions, type ToolResult, WaypostError } from "waypost";
import { EXIT, mistake } from "../failure.ts";
import { readArguments } from "../input/arguments.ts";
import { type CommonOptions, isUrl, openSource } from "../input/source.ts";
import { withHub } from "../session.ts";
import { stopping, unlessStopped } from "../stopping.ts";
import { progressText, resultText, showCall } from "../terminal/content.ts";
import { dim, err, out, red, status, yellow } from "../terminal/output.ts";
import { choose, hasTerminal, Unanswered } from "../terminal/prompt.ts";
import { toJson } from "../terminal/text.ts";
import { usageOf } from "./tools.ts";

interface Options extends CommonOptions {
  approve?: boolean;
  timeout?: number;
}

async function callOrAsk(hub: Hub, name: string, args: object, options: ToolCallOptions) {
  status(`Calling ${name}…`);
  try {
    return await hub.call(name, args, options);
  } catch (error) {
    if (stopping.aborted) err.line(yellow("Stopped."), " The server is told to cancel, but the call may have run.");
    if (!hasTerminal || !(error instanceof WaypostError) || error.code !== "approval_required") throw error;
    showCall(`${name} needs approval`, args);
    const answer = await choose("Call it?", ["yes", "no"]).catch((why) => {
      throw why instanceof Unanswered ? error : why;
    });
    if (answer === "yes") return callOrAsk(hub, name, args, { ...options, approved: true });
    throw new WaypostError({ code: "approval_refused", message: "the call was refused", hint: "Nothing was sent." });
  }
}

function withUsage(error: unknown, tool: Tool | undefined): unknown {
  if (!tool || !(error instanceof WaypostError) || error.code !== "invalid_arguments") return error;
  return new WaypostError({ ...error.toJSON(), hint: `It takes: ${usageOf(tool) || "no named arguments"}` });
}

/** Servers give their structured content again as one long line, which is hard to read on a terminal. */
function indented(result: ToolResult): string | undefined {
  const { structuredContent: value } = result;
  if (process.stdout.isTTY && resultText(result) === toJson(value)) return toJson(value, 2);
}

export async function call(words: string[], options: Options): Promise<number> {
  const url = isUrl(words[0]) ? words[0] : undefined;
  const [name, ...rest] = words.slice(url ? 1 : 0);
  const source = await openSource(url, options);
  if (!name) throw mistake("no tool is named", `List the tools with: ${source.command("tools")}`);
  return withHub(source, async (hub) => {
    const all = await unlessStopped(hub.tools());
    const tool = all.find((each) => each.name === name || (source.url && each.originalName === name));
    const result = await callOrAsk(hub, tool?.name ?? name, await readArguments(rest, tool?.inputSchema), {
      signal: stopping,
      approved: options.approve,
      timeoutMs: options.timeout && Math.ceil(options.timeout * 1000),
      onProgress: (progress) => status(progressText(progress)),
    }).catch((error) => {
      throw withUsage(error, tool);
    });
    const text = indented(result) ?? resultText(result);
    if (options.json) out.json(result, 2);
    else if (result.isError) err.line(red(`${name} failed: `), text || "it gave no reason");
    else if (text) out.write(text);
    else err.line(dim("The result is empty."));
    return result.isError ? EXIT.failed : EXIT.ok;
  });
}
