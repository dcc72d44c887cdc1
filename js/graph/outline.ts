// A graph's shape. `compile()` and `toMermaid()` are synchronous, and a browser loads wasm asynchronously,
// so these two jobs are done here.

import { WaypostError } from "../error.ts";
import { END, START } from "./control.ts";

/** The nodes of a graph, without `START` and `END`, and the arrows between them all. */
export interface Outline {
  nodes: string[];
  /** An arrow with no `to` is a conditional edge that may lead anywhere. */
  arrows: { from: string; to?: string; kind: "edge" | "join" | "choice" | "error" }[];
}

export function invalidGraph(message: string, hint: string): WaypostError {
  return new WaypostError({ code: "invalid_graph", message, hint });
}

const quoted = (names: string[]) => names.map((name) => JSON.stringify(name)).join(", ") || "none";

export function checkOutline({ nodes, arrows }: Outline): void {
  const known = new Set(nodes);
  for (const { from, to = END } of arrows) {
    const unknown = from !== START && !known.has(from) ? from : to !== END && !known.has(to) ? to : undefined;
    if (unknown !== undefined) {
      throw invalidGraph(
        `there is no node ${quoted([unknown])}; the nodes are ${quoted(nodes)}`,
        "Add it, or correct the edge.",
      );
    }
  }
  const leaving = Map.groupBy(arrows, (arrow) => arrow.from);
  const reached = new Set([START]);
  for (const from of reached) {
    for (const { to } of leaving.get(from) ?? []) {
      if (to === undefined) return;
      reached.add(to);
    }
  }
  const lost = nodes.filter((node) => !reached.has(node));
  if (lost.length > 0) {
    const hint = "Add an edge. If a Command goes there, list the node in the `ends` of the one that returns it.";
    throw invalidGraph(`no edge from START leads to ${quoted(lost)}`, hint);
  }
}

const ARROWS = { edge: "-->", join: "==>", choice: "-.->", error: "-. error .->" };

export function mermaid({ nodes, arrows }: Outline): string {
  // Names go only into labels, as entities, so that none can be read as Mermaid's own syntax.
  const label = (name: string) => name.replace(/[^\p{L}\p{N} _.-]/gu, (char) => `#${char.codePointAt(0)};`);
  const ids = new Map([[START, START], [END, END], ...nodes.map((name, index) => [name, `n${index}`] as const)]);
  const leaving = new Set(arrows.filter(({ kind }) => kind !== "error").map(({ from }) => from));
  const lines = [
    `${START}([START])`,
    ...nodes.map((name) => `${ids.get(name)}["${label(name)}"]`),
    `${END}([END])`,
    ...arrows.flatMap(({ from, to, kind }) =>
      (to === undefined ? [...nodes, END] : [to]).map(
        (target) => `${ids.get(from)} ${ARROWS[kind]} ${ids.get(target)}`,
      ),
    ),
    ...nodes.filter((name) => !leaving.has(name)).map((name) => `${ids.get(name)} --> ${END}`),
  ];
  return `flowchart TD\n${lines.map((line) => `  ${line}\n`).join("")}`;
}
