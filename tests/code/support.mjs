import { codeMode } from "waypost/code";
import { agentFor, calling, on, resultsOf } from "../programs/support.mjs";

export { answering, calling, namesIn, on, READS, resultsOf } from "../programs/support.mjs";

export const APPROVE = { approved: true };
export const running = (code) => calling(["run_code", { code }]);

/** An agent whose model runs `code` and then says "Done.". `limits` go to `codeMode`. */
export const scriptFor = (t, code, { limits, ...options } = {}) =>
  agentFor(t, [running(code), "Done."], { code: codeMode(limits), ...options });

/** What the model read of its last script. */
export const reportOf = (run) => resultsOf(run.state).at(-1);

/** Runs a script that does not pause. */
export async function ran(t, code, options) {
  const made = await scriptFor(t, code, options);
  const run = await made.agent.invoke("Go.", on);
  return { ...made, run, report: reportOf(run) };
}
