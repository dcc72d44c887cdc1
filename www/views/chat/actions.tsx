import { useSignal } from "@preact/signals";
import { handToWorker, serversLacking } from "../../state/hand-over.ts";
import { go } from "../../state/route.ts";
import type { Thread } from "../../state/thread.ts";
import { threads } from "../../state/threads.ts";
import { Button } from "../../ui/basics.tsx";
import { FormDialog } from "../../ui/dialog.tsx";
import type { Task } from "../../ui/task.ts";

/** `task` runs them, and has the error of one that failed. */
export function ThreadActions({ thread, task, onFork }: { thread: Thread; task: Task; onFork(): void }) {
  const [isDeleting, lacking] = [useSignal(false), useSignal<string[]>([])];
  async function handOver() {
    lacking.value = await serversLacking(thread);
    if (lacking.value.length === 0) await handToWorker(thread);
  }
  return (
    <div class="row">
      <Button kind="quiet" icon="fork" onClick={onFork}>
        Fork
      </Button>
      {thread.connection.place === "page" && (
        <Button kind="quiet" icon="up" isBusy={task.state.isBusy} onClick={() => task.run(handOver)}>
          Hand to Worker
        </Button>
      )}
      <Button kind="quiet" icon="remove" label="Delete the thread" onClick={() => (isDeleting.value = true)} />
      {lacking.value.length > 0 && (
        <FormDialog
          title="Hand it over anyway?"
          action="Hand it over"
          onSubmit={() => handToWorker(thread)}
          onClose={() => (lacking.value = [])}
        >
          <p>This thread uses {lacking.value.join(", ")}, which the Worker lacks. Those calls will fail there.</p>
        </FormDialog>
      )}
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
