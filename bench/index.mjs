// `npm run bench`: the same work on Waypost and its peers. docs/performance.md says how to read the tables.

import { existsSync } from "node:fs";
import { cpus } from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";
import workerd from "workerd";
import { announce, Failure } from "../scripts/shell.mjs";
import { downloadSize, sizeOfExports } from "./bundle.mjs";
import { reportCode } from "./code.mjs";
import { reportCold } from "./cold.mjs";
import { reportGateway } from "./gateway.mjs";
import { reportGrowth } from "./growth.mjs";
import { inNode, inWorkerd } from "./hosts.mjs";
import { CONTENDERS, install } from "./install.mjs";
import { median, printTable, rounded, withSpread } from "./report.mjs";
import { ROWS } from "./rows.mjs";
import { reportSearch } from "./search.mjs";
import { reportTurn } from "./turn.mjs";
import { reportUsers } from "./users.mjs";
import { reportWake } from "./wake.mjs";
import { reportWorker } from "./worker.mjs";

const RUNTIMES = { workerd: inWorkerd, node: inNode };
const PARTS = [
  "size",
  ...new Set(ROWS.map(({ id }) => id)),
  "growth",
  "worker",
  "service",
  "users",
  "wake",
  "open",
  "gateway",
  "code",
  "search",
];
const TITLES = {
  raw: "Floor",
  sdk: "Official client",
  vercel: "Vercel",
  agents: "`agents`",
  langgraph: "LangGraph",
  waypost: "Waypost",
};

/** Words choose among the parts, runtimes and contenders. Of a kind with none chosen, all are. */
function readArguments(args) {
  const { values, positionals } = parseArgs({
    args,
    allowPositionals: true,
    options: { rounds: { type: "string", default: "25" }, queries: { type: "string" } },
  });
  const kinds = [PARTS, Object.keys(RUNTIMES), CONTENDERS];
  const unknown = positionals.find((word) => !kinds.flat().includes(word));
  if (unknown) throw new Failure(`"${unknown}" is none of: ${kinds.flat().join(", ")}.`);
  if (!/^[1-4]?\d$/.test(values.rounds) || values.rounds < 1) throw new Failure("--rounds takes 1 to 49.");
  const [parts, runtimes, names] = kinds.map((all) => {
    const chosen = all.filter((word) => positionals.includes(word));
    return chosen.length > 0 ? chosen : all;
  });
  return {
    parts,
    runtimes,
    names: [...new Set([...names, "waypost"])],
    rounds: Number(values.rounds),
    queries: values.queries,
  };
}

async function startersIn(runtime, folders) {
  const starters = { clients: {}, engines: {}, hubs: {} };
  for (const [name, folder] of Object.entries(folders)) {
    for (const [kind, file] of [
      ["clients", `${name}.mjs`],
      ["engines", `${name}-graph.mjs`],
      ["hubs", `${name}-hub.mjs`],
    ]) {
      const start = existsSync(join(folder, file)) && (await RUNTIMES[runtime](join(folder, file)));
      if (start) starters[kind][name] = start;
    }
  }
  return starters;
}

function cellsOf({ title, unit = "ms", scale = 1, isAboveFloor, against }, names, samples) {
  const medians = Object.fromEntries(Object.entries(samples).map(([name, each]) => [name, median(each)]));
  const above = (name, round) => samples[name][round] - (isAboveFloor ? (medians.raw ?? 0) : 0);
  // Round by round, since neighbouring samples saw the same machine.
  const ratioTo = (other) => median(samples[other].map((_, round) => above("waypost", round) / above(other, round)));
  const ratios = against.flatMap(([name, choose]) =>
    samples[choose(medians)] ? [[name, ratioTo(choose(medians))]] : [],
  );
  const cell = (name) => samples[name] && withSpread(samples[name].map((sample) => sample * scale));
  return [
    unit ? `${title}, ${unit}` : title,
    ...names.map((name) =>
      name === "langgraph" && samples.deltas ? `${cell(name)}; deltas ${cell("deltas")}` : (cell(name) ?? ""),
    ),
    ratios.map(([name, ratio]) => `${Number(ratio.toPrecision(2))} of ${name}`).join(", ") +
      (isAboveFloor ? ", above the floor" : ""),
  ];
}

export async function bench(args) {
  if (process.platform !== "linux") throw new Failure("The benchmarks read CPU time from /proc, and so need Linux.");
  const { parts, runtimes, names, rounds, queries } = readArguments(args);
  const folders = {};
  for (const name of names) folders[name] = await install(name);
  console.log(
    `${cpus().length} × ${cpus()[0].model}; Node ${process.version}, workerd ${workerd.version}; ${rounds} rounds.`,
  );
  if (parts.includes("size")) {
    const sizes = await Promise.all(names.map((name) => downloadSize(name, join(folders[name], `${name}.mjs`))));
    const titles = names.map((name) => TITLES[name]);
    if (names.includes("waypost")) {
      titles.push("`waypost/hub`");
      sizes.push(await sizeOfExports(folders.waypost, "waypost/hub"));
    }
    printTable("Download, KB of gzip", [titles, sizes.map(rounded)]);
  }
  for (const runtime of runtimes) {
    const starters = await startersIn(runtime, folders);
    const table = [["Work", ...names.map((name) => TITLES[name]), "Waypost takes"]];
    for (const row of ROWS.filter(({ id }) => parts.includes(id))) {
      announce(`${runtime}: ${row.title}`);
      table.push(cellsOf(row, names, await row.measure(starters, rounds)));
    }
    if (table.length > 1) printTable(`In ${runtime}`, table);
    if (parts.includes("open")) await reportCold(runtime, starters, rounds);
    if (runtime === "workerd" && parts.includes("growth")) await reportGrowth(starters, rounds);
    if (runtime === "workerd" && parts.includes("worker")) await reportWorker(rounds);
    if (runtime === "workerd" && parts.includes("service")) await reportTurn(folders, rounds);
    if (runtime === "node" && parts.includes("users")) await reportUsers();
    if (runtime === "node" && parts.includes("wake")) await reportWake(rounds);
    if (runtime === "node" && parts.includes("gateway")) await reportGateway(rounds);
    if (runtime === "node" && parts.includes("code")) await reportCode(rounds);
    if (runtime === "node" && parts.includes("search") && queries) await reportSearch(queries);
  }
}
