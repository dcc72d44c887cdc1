import type { ComponentChildren } from "preact";
import { useEffect } from "preact/hooks";
import type { Outline } from "waypost";
import { isWait } from "../../../js/common/interrupts.ts";
import { go, href } from "../../state/route.ts";
import { isConversation } from "../../state/run-view.ts";
import type { Thread } from "../../state/thread.ts";
import { threads } from "../../state/threads.ts";
import { Badge, Empty, Fold } from "../../ui/basics.tsx";
import { Boundary } from "../../ui/boundary.tsx";
import { Json } from "../../ui/code.tsx";
import { useFollowing } from "../../ui/following.ts";
import { Icon } from "../../ui/icon.tsx";
import { useTask } from "../../ui/task.ts";
import { ProblemWithRemedy } from "../remedy.tsx";
import { MissingSecrets } from "../settings/secrets.tsx";
import { Timeline } from "../timeline.tsx";
import { ThreadActions } from "./actions.tsx";
import { Audit } from "./audit.tsx";
import { Composer } from "./composer.tsx";
import { Drawing, type NodeStatus } from "./drawing.tsx";
import { InterruptCard } from "./interrupts.tsx";
import { RunOutcome } from "./outcome.tsx";
import { Status } from "./status.tsx";
import { Live, Messages, Steps } from "./transcript.tsx";
import { Waits } from "./waits.tsx";

const UNSURE = { "out of reach": "Out of reach", deleted: "Deleted" };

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
  const [task, following, drawn] = [useTask(), useFollowing(), useTask<Outline>()];
  const listed = threads.value.listed.value?.find((listed) => listed.thread === thread.id);
  const isListed = listed !== undefined;
  useEffect(() => void drawn.run(() => connection.use(async ({ graph }) => graph(thread.graph).outline())), [backend]);
  // The list is read every few seconds, and so tells of what another tab has done.
  useEffect(
    () => void ((isListed || view.stored) && thread.load()),
    [backend, isListed, listed?.updatedAt, listed?.status],
  );

  const { stored, state } = view;
  const [outline, presence] = [drawn.state.value, thread.presence.value];
  const missing = connection.missing.value.filter(({ owner }) => owner.kind === "model");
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
          {status || isListed ? <h2>{stored?.title ?? listed?.title ?? view.sentText ?? thread.graph}</h2> : chooser}
          <span role="status">
            {presence !== "known" && !isRunning ? (
              <Badge tone="warn">{UNSURE[presence]}</Badge>
            ) : (
              status && <Status status={status} waiting={stored?.waiting} />
            )}
          </span>
          {(view.step > 0 || isListed) && presence !== "deleted" && (
            <ThreadActions thread={thread} task={task} onFork={() => fork(() => thread.fork())} />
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
          <Boundary what="This thread" resetBy={stored}>
            {isConversation(state) ? (
              <Messages view={view} onFork={(count) => fork(() => thread.forkAtMessage(count))} />
            ) : (
              <Steps view={view} onFork={(step) => fork(() => thread.fork(step))} />
            )}
            <Live view={view} />
          </Boundary>
          {/* Hidden and not removed during a run, so that what is typed in one stays while another is answered. */}
          {stored?.interrupts.map(
            (interrupt) =>
              !isWait(interrupt) && (
                <InterruptCard
                  key={interrupt.id}
                  interrupt={interrupt}
                  isHidden={isRunning || Boolean(stored.sealed) || presence === "deleted"}
                  onAnswer={(answer) => {
                    following.ref.current?.focus();
                    void thread.answer(interrupt, answer);
                  }}
                />
              ),
          )}
          <Waits thread={thread} />
          <RunOutcome thread={thread} />
          <ProblemWithRemedy
            error={task.state.error ?? (!thread.error.value && missing.length === 0 && drawn.state.error)}
          />
          {missing.length > 0 && (
            <div class="card">
              <MissingSecrets secrets={missing} />
            </div>
          )}
        </div>
        {outline && !stored?.sealed && !(takesText && missing.length > 0) && (
          <Composer thread={thread} takesText={takesText} />
        )}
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
        {view.step > 0 && <Fold summary="Audit">{() => <Audit view={view} />}</Fold>}
        {view.step > 0 && <Fold summary="State">{() => <Json value={state} />}</Fold>}
      </section>
    </div>
  );
}
