import { writesInDoubt } from "../../state/call-standing.ts";
import type { Thread } from "../../state/thread.ts";
import { Button, Notice, Problem, Waiting } from "../../ui/basics.tsx";
import { ProblemWithRemedy } from "../remedy.tsx";

const REASONS = {
  max_steps: "It reached its limit of steps.",
  max_repeats: "The model kept asking for the same calls.",
  max_tokens: "It reached its limit of tokens.",
  requested: "The app's own code stopped it.",
  forked: "This fork has steps left, and will do them itself, writes included.",
};

function Doubts({ thread }: { thread: Thread }) {
  const view = thread.view.value;
  const tools = [...new Set(writesInDoubt(view).map(({ tool }) => tool))];
  // A thread that is paused asks about them itself.
  if (tools.length === 0 || view.stored?.status === "interrupted") return null;
  return (
    <Notice>
      {tools.join(", ")} may have run: it was sent, and no result has come. It is not sent again unless you say so.
    </Notice>
  );
}

/** Says why the thread is not running, and offers to continue it. */
export function RunOutcome({ thread }: { thread: Thread }) {
  const { stored } = thread.view.value;
  // The composer tells of input that was refused.
  const error = (thread.isUnsettled ? undefined : thread.error.value) ?? (stored?.status === "failed" && stored.error);
  if (thread.isRunning.value) return <Waiting>Working…</Waiting>;
  if (thread.presence.value === "out of reach") {
    const stop = thread.isStopDue ? " It will be stopped as soon as that is possible." : "";
    return <Notice>The Worker cannot be reached, so a run there may be going on, writes included.{stop}</Notice>;
  }
  if (thread.presence.value === "deleted") return <Notice>This thread has been deleted elsewhere.</Notice>;
  if (stored?.status === "running") {
    return (
      <>
        <Doubts thread={thread} />
        <Waiting>It is running in another tab, or was when that closed. This waits until it is free.</Waiting>
      </>
    );
  }
  const canGoOn = stored && !stored.sealed && /^(stopped|aborted|crashed|failed)$/.test(stored.status);
  return (
    <>
      {stored?.failures.map(({ node, error }, index) => (
        <Problem key={index} error={{ ...error, message: `${node}: ${error.message}` }} />
      ))}
      <ProblemWithRemedy error={error} />
      <Doubts thread={thread} />
      {stored?.sealed && (
        <p class="muted">
          It was sealed for the Worker, and runs here no more. Hand it over again if it did not arrive.
        </p>
      )}
      {canGoOn && (
        <div class="row">
          <Button icon="play" onClick={() => thread.resume()}>
            {stored.status === "failed" ? "Try again" : "Continue"}
          </Button>
          {stored.reason && <span class="muted">{REASONS[stored.reason]}</span>}
        </div>
      )}
    </>
  );
}
