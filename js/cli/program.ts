// The commands, their options and their help.

import { Command, InvalidArgumentError, Option } from "commander";
import { call } from "./commands/call.ts";
import { doctor } from "./commands/doctor.ts";
import { EXAMPLE_NAME, init } from "./commands/init.ts";
import { lock } from "./commands/lock.ts";
import { login, logout } from "./commands/login.ts";
import { run } from "./commands/run.ts";
import { addSchedule, listSchedules, removeSchedule } from "./commands/schedules.ts";
import { DEFAULT_PORT, serve } from "./commands/serve.ts";
import { deleteThreads, listThreads, showThread } from "./commands/threads.ts";
import { tools } from "./commands/tools.ts";
import { send, wake } from "./commands/wake.ts";

const EXIT_CODES = `
Exit codes:
  0  done
  1  a tool, a run or a check failed
  2  a mistake in the command or the config
  3  a server or a model could not be reached
  4  a login is needed, or was refused
  5  paused: for an approval, an answer, a time or an event, or a budget is spent
  6  a write may or may not have run`;

const repeated = (value: string, earlier: string[] = []) => [...earlier, value];
const header = () =>
  new Option("-H, --header <line>", 'with a URL: send "Name: value"; may be repeated').argParser(repeated);
const thread = () => new Option("-t, --thread <id>", "the thread").makeOptionMandatory();
const examples = (...lines: string[]) => `\nExamples:\n${lines.map((line) => `  waypost ${line}`).join("\n")}`;

function origin(text: string): string {
  const url = URL.parse(text);
  if (url && /^https?:$/.test(url.protocol)) return url.origin;
  throw new InvalidArgumentError("Write it as https://app.example.com.");
}

function port(text: string): number {
  if (/^\d{1,5}$/.test(text) && Number(text) <= 65_535) return Number(text);
  throw new InvalidArgumentError("Give a whole number from 0 to 65535.");
}

function seconds(text: string): number {
  if (Number(text) > 0 && Number.isFinite(Number(text))) return Number(text);
  throw new InvalidArgumentError("Give a number of seconds, above 0.");
}

/** Commander's own errors are thrown, not printed. `finish` is given the command's exit code. */
export function createProgram(finish: (code: number) => void): Command {
  const program = new Command("waypost")
    .description("Check MCP servers, call their tools, and run an agent over them.")
    .option("-c, --config <file>", "JSON, YAML or TOML (default: waypost.json or waypost.yaml)")
    .option("--json", "print JSON, for programs")
    .version(VERSION, "-v, --version", "print the version")
    .helpOption("-h, --help", "print help")
    .helpCommand("help [command]", "print a command's help")
    .configureHelp({ showGlobalOptions: true, subcommandTerm: (command) => command.name() })
    .configureOutput({ outputError() {} })
    .exitOverride()
    .addHelpText(
      "after",
      `${examples("doctor https://docs.example.com/mcp", 'run "Count the orders."')}\n${EXIT_CODES}`,
    );

  function command<First, Options>(
    name: string,
    summary: string,
    run: (first: First, options: Options, all: string[]) => Promise<number>,
    parent = program,
  ) {
    return parent
      .command(name)
      .description(summary)
      .action(async function () {
        finish(await run(this.processedArgs[0], this.optsWithGlobals() as Options, this.args));
      });
  }

  command("doctor", "check each server step by step, and then its tools", doctor)
    .argument("[source]", "a server's URL, or a config file")
    .option("--origin <url>", "also check CORS, for a page at this origin", origin)
    .option("--try-model", "also ask the config's model for one tool call")
    .addOption(header())
    .addHelpText("after", examples("doctor", "doctor https://docs.example.com/mcp --origin https://app.example.com"));

  command("tools", "list or search the tools", tools)
    .argument("[source]", "a server's URL, or a config file")
    .option("-s, --search <words>", "only the ten that fit best")
    .option("--server <name>", "only this server's")
    .option("--route <name>", "only those of this group of the config's routing")
    .addOption(header())
    .addHelpText("after", examples("tools https://docs.example.com/mcp", 'tools --search "find an order"'));

  command("call", "call a tool", call)
    .usage("[options] [url] <tool> [arguments...]")
    .argument("<tool...>", "its name, then arguments: name=value, a JSON object, @file, or - for stdin")
    .option("--approve", "agree to the call, if the config demands approval")
    .option("--timeout <seconds>", "how long to wait for the result", seconds)
    .addOption(header())
    .addHelpText(
      "after",
      examples(
        "call orders__search query=map",
        "call notes__append @note.json",
        `call https://docs.example.com/mcp search '{"query": "refunds"}'`,
      ),
    );

  command("serve", "offer all servers as one, to Claude, Cursor, VS Code and the like", serve)
    .argument("[source]", "a server's URL, or a config file")
    .addOption(
      new Option("--stdio", "for a client that starts this command").conflicts(["port", "host", "allowOrigin", "json"]),
    )
    .option("-p, --port <number>", `(default: ${DEFAULT_PORT})`, port)
    .option("--host <address>", "to listen on; beyond loopback, set WAYPOST_TOKEN (default: 127.0.0.1)")
    .option("--search", "list search_tools and call_tool in place of the tools")
    .option("--code", "list search_tools and run_code in place of the tools")
    .option("--route <name>", "only this group of the config's routing")
    .option("--agent <name>", "offer one of the config's graphs as a tool; may be repeated", repeated)
    .option("--allow-origin <url>", "a page that may use it; may be repeated", (url, earlier?: string[]) =>
      repeated(origin(url), earlier),
    )
    .addOption(header())
    .addHelpText("after", examples("serve", "serve --stdio --search --config ~/waypost.json"));

  command("lock", "pin all tools in a file, so that one that changes is withheld", lock)
    .option("--check", "write nothing, and fail if a tool differs")
    .addHelpText("after", examples("lock", "lock --check"));

  command("run", "run the agent or a graph, and ask before risky calls", run)
    .argument("[input...]", "a message, or - for stdin; for a flow, key=value; with none, chat or go on with --thread")
    .option("-g, --graph <name>", "one of the config's graphs (default: the agent)")
    .option("-t, --thread <id>", "the thread to begin or go on with")
    .option("-m, --model <provider:name>", "in place of the config's model, as in ollama:qwen3")
    .option("--context <key=value>", "for the run's context; also a JSON object or @file; may be repeated", repeated)
    .option("--answer <id=answer>", "answer what the thread waits on; may be repeated", repeated)
    .option("--discard-pending", "drop what the thread waits on, and take the new input")
    .addOption(new Option("--if-busy <what>", "if the thread has a run or is paused").choices(["queue", "replace"]))
    .addHelpText(
      "after",
      examples(
        'run "Count the orders."',
        'run --thread shop "And the open ones?"',
        'run --graph research question="Who bought maps?"',
      ),
    );

  const threads = program.command("threads").description("list, show or delete the threads that run has kept");
  command("list", "list them, the latest first", listThreads, threads);
  command("show", "show one's messages or state, and what it waits on", showThread, threads).argument("<id>");
  command("delete", "delete some", deleteThreads, threads).argument("<id...>");

  command("send", "send a thread an event, and go on if it waits for that", send)
    .argument("<event>", "its name")
    .argument("[payload]", "JSON or text, @file, or - for stdin")
    .addOption(thread())
    .option("-g, --graph <name>", "for a thread that has not begun")
    .option("--key <key>", "events with one name and key count once")
    .addHelpText("after", examples(`send paid '{"amount": 7}' --thread invoice-7`));

  command("wake", "run the threads whose time has come", wake)
    .option("-g, --graph <name>", "only this graph's")
    .option("--all", "also those that another config file left, such as this one before it was moved")
    .option("--watch", "keep doing so");

  const schedules = program.command("schedules").description("add, list or remove a thread's schedules");
  command("add", "have the thread given this input at set times", addSchedule, schedules)
    .argument("[input...]", "as for run")
    .addOption(thread())
    .option("--cron <line>", "minute, hour, day, month and weekday")
    .option("--timezone <zone>", "for --cron (default: UTC)")
    .option("--at <time>", "once, as in 2030-01-31T09:00:00Z")
    .option("--id <id>", "replaces the schedule of this id")
    .option("-g, --graph <name>", "for a thread that has not begun")
    .option("--context <key=value>", "for the runs' context; may be repeated", repeated)
    .addHelpText("after", examples('schedules add --thread report --cron "0 9 * * 1-5" "Count the orders."'));
  command("list", "list them, the next first", listSchedules, schedules).addOption(thread());
  command("remove", "remove one", removeSchedule, schedules).argument("<id>").addOption(thread());

  command("login", "log in to a server in the browser", login)
    .argument("[server]", "its name in the config, or its URL (default: all that ask)")
    .option("--no-browser", "only print the address to open")
    .addOption(header());

  command("logout", "forget a server's tokens, and revoke them", logout).argument(
    "<server>",
    "its name in the config, or its URL",
  );

  command("init", "make a Cloudflare Worker project, ready to deploy", init)
    .argument("[folder]", "where to make it", EXAMPLE_NAME)
    .option("--json-only", "with no code of its own: only a config")
    .option("--tarball <file>", "install Waypost from this file, made by npm pack");

  return program;
}
