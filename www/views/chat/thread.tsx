import { useAsyncComputed, useSignal } from "@preact/signals";
import type { ComponentChildren } from "preact";
import { useEffect } from "preact/hooks";
import { isWait } from "../../../js/common/interrupts.ts";
import { titleOf } from "../../lib/messages.ts";
import { go, href } from "../../state/route.ts";
import { isConversation } from "../../state/run-view.ts";
import type { Thread } from "../../state/thread.ts";
import { handToWorker, threads } from "../../state/threads.ts";
import { Button, Empty, Fold, Problem, Waiting } from "../../ui/basics.tsx";
import { Json } from "../../ui/code.tsx";
import { FormDialog } from "../../ui/dialog.tsx";
import { useFollowing } from "../../ui/following.ts";
import { Icon } from "../../ui/icon.tsx";
import { useTask } from "../../ui/task.ts";
import { Timeline } from "../timeline.tsx";
import { Composer } from "./composer.tsx";
import { Drawing, type NodeStatus } from "./drawing.tsx";
import { InterruptCard } from "./interrupts.tsx";
import { Status } from "./status.tsx";
import { Live, Messages, Steps } from "./transcript.tsx";
import { Waits } from "./waits.tsx";

const REASONS = {
  max_steps: "It reached its limit of steps.",
  max_repeats: "The model kept asking for the same calls.",
  max_tokens: "It reached its limit of tokens.",
  requested: "The app's own code stopped it.",
  forked: "This fork has steps left, and will do them itself, writes included.",
};

/** Says why the thread is not running, and offers to continue it. */
function RunOutcome({ thread }: { thread: Thread }) {
  const { stored } = thread.view.value;
  // The composer tells of input that was refused.
  const error = (thread.isUnsettled ? undefined : thread.error.value) ?? (stored?.status === "failed" && stored.error);
  if (thread.isRunning.value) return <Waiting>Working…</Waiting>;
  if (stored?.status === "running")
    return <Waiting>It is running in another tab, or was when that closed. This waits until it is free.</Waiting>;
  const canGoOn = stored && !stored.sealed && /^(stopped|aborted|crashed|failed)$/.test(stored.status);
  return (
    <>
      {stored?.failures.map(({ node, error }, index) => (
        <Problem key={index} error={{ ...error, message: `${node}: ${error.message}` }} />
      ))}
      <Problem error={error} />
      {stored?.sealed && (
        <p class="muted">
          It was sealed for the Worker, and runs here no more. Hand it over again if it did not arrive.
        </p>
      )}
      {canGoOn && (
        <div class="row">
          <Button icon="play" onClick={() => thread.resume()}>
            {error ? "Try again" : "Continue"}
          </Button>
          {stored.reason && <span class="muted">{REASONS[stored.reason]}</span>}
        </div>
      )}
    </>
  );
}

function nodeStatusIn(thread: Thread, node: string): NodeStatus {
  const { stored, running, visited, steps } = thread.view.value;
  const paused = thread.isRunning.value ? undefined : stored;
  if (running.includes(node)) return "running";
  if (paused?.interrupts.some((interrupt) => (interrupt.path?.[0] ?? interrupt.node) === node)) return "waiting";
  if (paused?.status === "failed" && paused.next.includes(node)) return "failed";
  const latest = steps.slice(steps.findLastIndex(({ source }) => source === "input") + 1);
  return visited.includes(node) || latest.some(({ nodes }) => nodes.includes(node)) ? "visited" : "idle";
}

/** `chooser` picks the graph, and is shown in place of the title until the thread has begun. */
export function ThreadView({ thread, chooser }: { thread: Thread; chooser: ComponentChildren }) {
  const { connection } = thread;
  const [view, isRunning, backend] = [thread.view.value, thread.isRunning.value, connection.backend.value];
  const [task, isDeleting, following] = [useTask(), useSignal(false), useFollowing()];
  const drawn = useAsyncComputed(async () => connection.backend.value?.graph(thread.graph).outline());
  const isListed = threads.value.listed.value?.some((listed) => listed.thread === thread.id);
  useEffect(() => void (isListed && thread.load()), [backend]);

  const { stored, state } = view;
  const outline = drawn.value;
  const takesText = isConversation(state) || outline?.nodes.slice(0, 2).join() === "model,tools";
  const status = isRunning ? "running" : stored?.status;
  const fork = (make: () => Promise<string>) =>
    task.run(async () => {
      const id = await make();
      await threads.value.refresh();
      go("chat", id);
    });
  const spans = connection.activity.spans.value.slice(-6);
  return (
    <div class="thread">
      <section class="conversation" aria-label="Thread">
        <div class="thread-head">
          <a class="back" href={href("chat")} aria-label="Threads">
            <Icon name="back" />
          </a>
          {status || isListed ? <h2>{titleOf(state.messages) || view.sentText || thread.graph}</h2> : chooser}
          <span role="status">{status && <Status status={status} waiting={stored?.waiting} />}</span>
          {(view.step > 0 || isListed) && (
            <div class="row">
              <Button kind="quiet" icon="fork" onClick={() => fork(() => thread.fork())}>
                Fork
              </Button>
              {connection.place === "page" && (
                <Button
                  kind="quiet"
                  icon="up"
                  isBusy={task.state.isBusy}
                  onClick={() => task.run(() => handToWorker(thread))}
                >
                  Hand to Worker
                </Button>
              )}
              <Button kind="quiet" icon="remove" label="Delete the thread" onClick={() => (isDeleting.value = true)} />
            </div>
          )}
        </div>
        {/* biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, which must work by keyboard. */}
        <div class="transcript" role="log" aria-label="Transcript" aria-busy={isRunning} tabIndex={0} {...following}>
          {!status && !isListed && outline && (
            <Empty icon={takesText ? "chat" : "play"} title={takesText ? "What shall we do?" : `Run ${thread.graph}`}>
              <p>
                {takesText
                  ? "The agent can use the tools of every server that is ready."
                  : "Press Run, and watch it go through its steps."}
              </p>
            </Empty>
          )}
          {isConversation(state) ? (
            <Messages view={view} onFork={(count) => fork(() => thread.forkAtMessage(count))} />
          ) : (
            <Steps view={view} onFork={(step) => fork(() => thread.fork(step))} />
          )}
          <Live view={view} />
          {/* Hidden and not removed during a run, so that what is typed in one stays while another is answered. */}
          {stored?.interrupts.map(
            (interrupt) =>
              !isWait(interrupt) && (
                <InterruptCard
                  key={interrupt.id}
                  interrupt={interrupt}
                  isHidden={isRunning || Boolean(stored.sealed)}
                  onAnswer={(answer) => {
                    following.ref.current?.focus();
                    void thread.answer(interrupt, answer);
                  }}
                />
              ),
          )}
          <Waits thread={thread} />
          <RunOutcome thread={thread} />
          <Problem error={task.state.error ?? (!thread.error.value && drawn.error.value)} />
        </div>
        {outline && !stored?.sealed && <Composer thread={thread} takesText={takesText} />}
      </section>
      <section class="run-pane stack" aria-label="Run">
        <h2 class="eyebrow">Graph</h2>
        {outline && <Drawing outline={outline} statusOf={(node) => nodeStatusIn(thread, node)} />}
        <div class="row spread">
          <h2 class="eyebrow">Latest calls</h2>
          <a class="hint" href={href("activity")}>
            All activity
          </a>
        </div>
        {spans.length > 0 ? <Timeline spans={spans} /> : <p class="hint">None yet.</p>}
        {view.step > 0 && <Fold summary="State">{() => <Json value={state} />}</Fold>}
      </section>
      {isDeleting.value && (
        <FormDialog
          title="Delete this thread?"
          action="Delete"
          isDangerous
          onSubmit={() => threads.value.delete(thread.id).then(() => go("chat", ""))}
          onClose={() => (isDeleting.value = false)}
        >
          <p>It cannot be brought back.</p>
        </FormDialog>
      )}
    </div>
  );
}
