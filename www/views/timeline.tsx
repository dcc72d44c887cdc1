import { clock, duration } from "../lib/words.ts";
import type { Span } from "../state/activity.ts";
import { Badge, type Tone } from "../ui/basics.tsx";

/** A longer pause between calls is drawn as this long, so that calls a minute apart can still be compared. */
const LONGEST_GAP_MS = 50;

const lengthOf = ({ at, durationMs }: Span) => durationMs ?? Date.now() - at;

function toneOf({ durationMs, failure, ending, reattempts }: Span): Tone {
  if (durationMs === undefined) return "busy";
  if (failure) return ending ? "warn" : "bad";
  return reattempts.length > 0 ? "warn" : "good";
}

/** Where each begins on one axis, and how long that is. */
function laidOut(spans: Span[]) {
  let [skipped, end] = [spans[0]?.at ?? 0, 0];
  const rows = spans.map((span) => {
    skipped += Math.max(0, span.at - skipped - end - LONGEST_GAP_MS);
    const start = Math.max(0, span.at - skipped);
    end = Math.max(end, start + lengthOf(span));
    return { span, start };
  });
  return { rows, percent: (ms: number) => `${(ms / Math.max(end, 1)) * 99}%` };
}

/** The latest first. */
export function Timeline({ spans }: { spans: Span[] }) {
  const { rows, percent } = laidOut(spans);
  return (
    <ol class="timeline" aria-label="Timeline">
      {rows.reverse().map(({ span, start }) => {
        const { id, name, at, durationMs, failure, ending, reattempts } = span;
        const tone = toneOf(span);
        return (
          <li key={id} class={tone}>
            <span class="hint when">{clock(at)}</span>
            <span class="mono name" title={name}>
              {name}
            </span>
            <span class="track">
              <span class="bar" style={{ left: percent(start), width: percent(lengthOf(span)) }} />
              {reattempts.map((each, index) => (
                <span key={index} class="tick" style={{ left: percent(start + each.at - at) }} />
              ))}
            </span>
            <span class="hint took">
              {durationMs === undefined ? "running" : failure === "" ? "" : duration(durationMs)}
            </span>
            {reattempts.map(({ kind, text }, index) => (
              <p key={index} class="hint">
                <Badge tone="warn">{kind}</Badge> {text}
              </p>
            ))}
            {failure && (
              <p class="hint">
                <Badge tone={tone}>{ending ?? "failed"}</Badge> {failure}
              </p>
            )}
          </li>
        );
      })}
    </ol>
  );
}
