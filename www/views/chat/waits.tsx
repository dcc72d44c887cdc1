// What a thread waits for that no person answers: a time, an event, or its next scheduled run.
import { useSignal } from "@preact/signals";
import { useEffect, useId } from "preact/hooks";
import type { Schedule } from "waypost";
import { eventsOf, isWait, type Wait, waitInWords } from "../../../js/common/interrupts.ts";
import { counted } from "../../../js/common/text.ts";
import { attempt } from "../../lib/attempt.ts";
import { fromJson } from "../../lib/json.ts";
import { fullMoment } from "../../lib/words.ts";
import type { Thread } from "../../state/thread.ts";
import { Button, Fold, Problem, submitting } from "../../ui/basics.tsx";
import { Json } from "../../ui/code.tsx";
import { boundTo, CodeInput } from "../../ui/inputs.tsx";
import { useTask } from "../../ui/task.ts";

/** An event may come from anywhere, and nothing tells the page. */
const LONGEST_POLL_MS = 15_000;
/** How long after its time a thread is looked at, to let it be woken first. */
const AFTER_DUE_MS = 1000;

function EventForm({ name, thread }: { name: string; thread: Thread }) {
  const [text, task] = [useSignal(""), useTask()];
  const payload = attempt(() => fromJson(text.value.trim() || "null"));
  const send = () => payload.error || task.run(() => thread.sendEvent(name, payload.value));
  return (
    <form class="stack" onSubmit={submitting(send)}>
      <CodeInput label="Payload" mistake={payload.error} {...boundTo(text)} />
      <Problem error={task.state.error} />
      <div class="row">
        <Button kind="primary" isBusy={task.state.isBusy}>
          Send the event
        </Button>
      </div>
    </form>
  );
}

function WaitCard({ wait, thread }: { wait: Wait; thread: Thread }) {
  const id = useId();
  return (
    <section class="card stack" aria-labelledby={id}>
      <h3 id={id}>{`${wait.node} ${waitInWords(eventsOf(wait), wait.until, fullMoment)}`}</h3>
      {thread.connection.place === "page" && wait.until !== undefined && (
        <p class="hint">It goes on only while this page is open. Hand it to the Worker to have it woken there.</p>
      )}
      {wait.kind === "event" && (
        <Fold summary="Send it from here">{() => <EventForm name={wait.name} thread={thread} />}</Fold>
      )}
    </section>
  );
}

function ScheduleCard({ schedule, thread }: { schedule: Schedule; thread: Thread }) {
  const [id, task] = [useId(), useTask()];
  return (
    <section class="card stack" aria-labelledby={id}>
      <h3 id={id}>Scheduled for {fullMoment(schedule.next)}</h3>
      {schedule.cron && (
        <p class="hint">
          It repeats by <code>{schedule.cron}</code>, in {schedule.timezone}.
        </p>
      )}
      <Json value={schedule.input} />
      <Problem error={task.state.error} />
      <div class="row">
        <Button isBusy={task.state.isBusy} onClick={() => task.run(() => thread.unschedule(schedule.id))}>
          Remove the schedule
        </Button>
      </div>
    </section>
  );
}

export function Waits({ thread }: { thread: Thread }) {
  const [{ stored }, schedules] = [thread.view.value, thread.schedules.value];
  const isIdle = !thread.isRunning.value && stored !== undefined && !stored.sealed;
  const waits = isIdle && stored.status === "interrupted" ? stored.interrupts.filter(isWait) : [];
  useEffect(() => {
    if (!isIdle || (waits.length === 0 && schedules.length === 0 && !stored.queued)) return;
    const times = [...waits.map(({ until = Infinity }) => until), ...schedules.map(({ next }) => next)];
    const left = times.map((time) => time - Date.now() + AFTER_DUE_MS);
    // What is long overdue is held up by something, and is not worth asking about often.
    const soon = left.filter((ms) => ms > -LONGEST_POLL_MS).map((ms) => Math.max(ms, AFTER_DUE_MS));
    const timer = setTimeout(() => thread.load(), Math.min(LONGEST_POLL_MS, ...soon));
    return () => clearTimeout(timer);
  }, [stored, schedules, isIdle]);
  return (
    <>
      {waits.map((wait) => (
        <WaitCard key={wait.id} wait={wait} thread={thread} />
      ))}
      {stored?.queued && <p class="muted">{counted(stored.queued, "input")} queued, to run after this.</p>}
      {schedules.map((schedule) => (
        <ScheduleCard key={schedule.id} schedule={schedule} thread={thread} />
      ))}
    </>
  );
}
