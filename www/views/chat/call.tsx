import { useMemo } from "preact/hooks";
import { counted } from "../../../js/common/text.ts";
import { isJsonObject, toJson } from "../../lib/json.ts";
import { clipped } from "../../lib/words.ts";
import { type Standing, standingOf } from "../../state/call-standing.ts";
import { type Call, RUN_CODE, type RunView } from "../../state/run-view.ts";
import { Badge, Fold, Problem, ProgressBar, Spinner, type Tone } from "../../ui/basics.tsx";
import { Code, Json } from "../../ui/code.tsx";
import { Content } from "../../ui/content.tsx";

/** Of a script's calls, the earlier ones are folded away. */
const CALLS_IN_SIGHT = 8;

export const STANDINGS: Record<Standing, [Tone, string]> = {
  running: ["busy", "Running"],
  done: ["good", "Done"],
  failed: ["bad", "Failed"],
  refused: ["plain", "Refused"],
  "in doubt": ["warn", "May have run"],
  "not run": ["plain", "Not run"],
  waiting: ["warn", "Waiting"],
  open: ["plain", "No result yet"],
};

function Script({ code, calls, view }: { code: string; calls: Call[]; view: RunView }) {
  const cards = (some: Call[]) => some.map((call) => <CallCard key={call.id} call={call} view={view} />);
  const earlier = calls.slice(0, -CALLS_IN_SIGHT);
  return (
    <div class="script stack tight">
      <Code text={code} label="the script" />
      {earlier.length > 0 && <Fold summary={counted(earlier.length, "earlier call")}>{() => cards(earlier)}</Fold>}
      {cards(calls.slice(-CALLS_IN_SIGHT))}
    </div>
  );
}

/** `inner` are the calls that its script has made. */
export function CallCard({ call, view, inner = [] }: { call: Call; view: RunView; inner?: Call[] }) {
  const { tool, isEdited, isRunning, progress, result, error } = call;
  const code = tool === RUN_CODE && isJsonObject(call.arguments) ? call.arguments.code : undefined;
  const brief = useMemo(() => clipped(toJson(call.arguments, 0), 120).replace(/^\{\}$/, ""), [call.arguments]);
  const standing = standingOf(call, view);
  const [tone, label] = STANDINGS[standing];
  const summary = (
    <>
      <span class="mono name">{tool}</span>
      <span class="hint mono brief">{code === undefined && brief}</span>
      {isEdited && <Badge tone="warn">Edited</Badge>}
      <Badge tone={tone}>
        {standing === "running" && <Spinner />} {label}
      </Badge>
    </>
  );
  return (
    <div class="call">
      <Fold summary={summary}>
        {() => (
          <>
            <span class="eyebrow">{isEdited ? "Arguments, as edited on approval" : "Arguments"}</span>
            <Json value={call.arguments} />
            {result && <span class="eyebrow">Result</span>}
            {result && <Content content={result.content} />}
            <Problem error={error} />
          </>
        )}
      </Fold>
      {isRunning && progress && <ProgressBar {...progress} />}
      {typeof code === "string" && <Script code={code} calls={inner} view={view} />}
    </div>
  );
}
