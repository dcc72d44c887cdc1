import type { ToolChange } from "waypost";

export interface Finding {
  kind:
    | "name_conflict"
    | "tool_changed"
    | "unusable_schema"
    | "unportable_schema"
    | "weak_description"
    | "similar_descriptions"
    | "warning";
  /** With an `error`, a tool cannot be used. */
  severity: "error" | "warning";
  /** The full names of those concerned. */
  tools: string[];
  message: string;
  hint: string;
  /** For `tool_changed`. */
  change?: ToolChange;
}
