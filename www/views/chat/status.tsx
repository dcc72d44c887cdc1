import type { ThreadInfo } from "waypost";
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

export function Status({ status }: { status: ThreadInfo["status"] }) {
  const [tone, label] = STATUSES[status];
  return <Badge tone={tone}>{label}</Badge>;
}
