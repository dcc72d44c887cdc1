import { useSignal } from "@preact/signals";
import type { ComponentChildren } from "preact";
import { duration } from "../lib/words.ts";
import { Badge, Segments } from "../ui/basics.tsx";
import { Json } from "../ui/code.tsx";
import type { Task } from "../ui/task.ts";
import { ProblemWithRemedy } from "./remedy.tsx";

/** How a request went, with its reply as `children` show it or as it came. */
export function Outcome<Reply extends object>({
  task,
  children,
}: {
  task: Task<Reply>;
  children(reply: Reply): ComponentChildren;
}) {
  const mode = useSignal<"content" | "raw">("content");
  const { value, error, tookMs = 0 } = task.state;
  if (!value) return <ProblemWithRemedy error={error} />;
  return (
    <section class="card stack" aria-label="Result">
      <div class="row spread">
        <div class="row" role="status">
          <span class="eyebrow">Result</span>
          {"isError" in value && value.isError ? (
            <Badge tone="bad">The tool failed</Badge>
          ) : (
            <Badge tone="good">Success</Badge>
          )}
          <span class="hint">{duration(tookMs)}</span>
        </div>
        <Segments
          label="Show the result as"
          options={[
            ["content", "Content"],
            ["raw", "Raw"],
          ]}
          value={mode.value}
          onChange={(to) => (mode.value = to)}
        />
      </div>
      {mode.value === "raw" ? <Json value={value} /> : children(value)}
    </section>
  );
}
