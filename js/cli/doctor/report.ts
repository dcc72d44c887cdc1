// What `doctor` found, for a person.

import { counted } from "../../common/text.ts";
import { bold, dim, green, out, red, yellow } from "../terminal/output.ts";
import { hangingIndent, oneLine, wrapped } from "../terminal/text.ts";
import { showDifferences } from "../terminal/tool-changes.ts";
import type { Finding } from "./finding.ts";
import type { Step } from "./steps.ts";

const SHOWN_OF_A_KIND = 10;
const MARKS = { ok: green("✓"), failed: red("✗"), skipped: dim("-") };
const TITLES: Record<Finding["kind"], string> = {
  name_conflict: "Name conflicts",
  tool_changed: "Tools that differ from their pins",
  unusable_schema: "Tools that a model cannot be given",
  unportable_schema: "Schemas that a provider would refuse as they are",
  weak_description: "Weak descriptions",
  similar_descriptions: "Near-identical descriptions",
  warning: "Warnings",
};

export interface Report {
  ok: boolean;
  servers: { name: string; steps: Step[] }[];
  /** With `--try-model`. */
  models?: { name: string; steps: Step[] }[];
  /** How many were checked. */
  tools: number;
  findings: Finding[];
}

function showStep({ name, status, durationMs, detail, error }: Step): void {
  const time = durationMs === undefined ? "" : `${durationMs} ms`;
  // The heading has named the server.
  const problem = error?.message.replace(`server "${error.server}" (${error.step}): `, "");
  const text = problem ? hangingIndent(problem, 6) : dim(oneLine(detail ?? "not tried"));
  out.line("  ", MARKS[status], ` ${name.padEnd(9)}`, dim(time.padStart(9)), "  ", text);
  if (error) out.line("    → ", hangingIndent(error.hint, 6));
}

export function showReport({ servers, models = [], tools, findings }: Report): void {
  const checked = [...servers, ...models];
  for (const { name, steps } of checked) {
    out.line(bold(oneLine(name)));
    steps.forEach(showStep);
    out.line();
  }
  for (const [kind, title] of Object.entries(TITLES)) {
    const found = findings.filter((finding) => finding.kind === kind);
    const [first] = found;
    if (!first) continue;
    out.line(bold(title));
    for (const { severity, message, change } of found.slice(0, SHOWN_OF_A_KIND)) {
      out.line("  ", severity === "error" ? MARKS.failed : yellow("!"), " ", wrapped(message, 4, out.width));
      if (change) showDifferences(change);
    }
    if (found.length > SHOWN_OF_A_KIND)
      out.line(dim(`    and ${found.length - SHOWN_OF_A_KIND} more, which --json lists`));
    out.line("    → ", wrapped(first.hint, 6, out.width), "\n");
  }
  const warnings = findings.filter(({ severity }) => severity === "warning").length;
  const failedSteps = checked.flatMap(({ steps }) => steps).filter(({ error }) => error).length;
  const problems = failedSteps + findings.length - warnings;
  const verdict = problems > 0 ? red(counted(problems, "problem")) : green("no problems");
  out.line(
    `Checked ${counted(servers.length, "server")} and ${counted(tools, "tool")}: `,
    verdict,
    warnings ? `, ${counted(warnings, "warning")}.` : ".",
  );
}
