import type { Config, Hub } from "waypost";
import { type Source, serversOf } from "../input/source.ts";
import { changeInWords } from "../terminal/tool-changes.ts";
import type { Finding } from "./finding.ts";

export const pinnedServers = (config: Config) =>
  [...serversOf(config)].filter(([name, { pin }]) => pin || config.pins?.[name]).map(([name]) => name);

/** A tool that has gone can do no harm, and so is only a warning. */
export async function checkPins(hub: Hub, source: Source): Promise<Finding[]> {
  const status = hub.status();
  const hint = `To accept this, run: ${source.command("lock")}`;
  const findingsOf = async (server: string) =>
    (await hub.toolChanges(server)).map((change): Finding => {
      const severity = change.change === "removed" ? "warning" : "error";
      return { kind: "tool_changed", severity, tools: [], message: changeInWords(server, change), hint, change };
    });
  const ready = pinnedServers(source.config).filter((server) => status[server]?.state === "ready");
  return (await Promise.all(ready.map(findingsOf))).flat();
}
