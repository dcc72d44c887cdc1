import type { ThreadInfo } from "waypost";
import { moment } from "../../lib/words.ts";
import { Badge, type Tone } from "../../ui/basics.tsx";

const STATUSES: Record<ThreadInfo["status"], [Tone, string]> = {
  done: ["good", "Done"],
  running: ["busy", "Running"],
  interrupted: ["warn", "Waiting for you"],
  stopped: ["plain", "Stopped"],
  aborted: ["plain", "Stopped"],
  crashed: ["warn", "Cut off"],
  failed: ["bad", "Failed"],
  unreadable: ["bad", "Unreadable"],
};

export function Status({ status, waiting }: Pick<ThreadInfo, "status" | "waiting">) {
  if (status === "interrupted" && waiting) {
    const forTime = waiting.events.length === 0 && waiting.until !== undefined;
    return <Badge>{forTime ? `Sleeps until ${moment(waiting.until as number)}` : "Waiting for an event"}</Badge>;
  }
  const [tone, label] = STATUSES[status];
  return <Badge tone={tone}>{label}</Badge>;
}
