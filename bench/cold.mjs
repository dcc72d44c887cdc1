// What opening a thread takes when the process remembers nothing of it, after few turns and many.

import { warm } from "./measure.mjs";
import { median, printTable, rounded, withSpread } from "./report.mjs";

const TURNS = [100, 10_000];

export async function reportCold(runtime, { engines }, rounds) {
  const after = (turns) => async () => {
    const host = await engines.waypost();
    return { ...host, work: (request) => host.work({ ...request, turns }) };
  };
  const { few, many } = await warm({ few: after(TURNS[0]), many: after(TURNS[1]) }, rounds, { job: "openCold" });
  printTable(`Opening a cold thread in ${runtime}, ms`, [
    [...TURNS.map((turns) => `After ${turns.toLocaleString("en")} turns`), "Ratio"],
    [withSpread(few), withSpread(many), rounded(median(many) / median(few))],
  ]);
}
