import { useEffect } from "preact/hooks";
import type { MemoryEntry } from "waypost";
import { counted } from "../../js/common/text.ts";
import { moment } from "../lib/words.ts";
import { current } from "../state/connection.ts";
import { Button, Empty, PageHead, Problem, Waiting } from "../ui/basics.tsx";
import { Json } from "../ui/code.tsx";
import { useTask } from "../ui/task.ts";

function Entry({ entry: { key, value, updatedAt }, onForget }: { entry: MemoryEntry; onForget(): void }) {
  return (
    <section class="card stack tight" aria-label={key}>
      <div class="row spread">
        <h2 class="mono grow">{key}</h2>
        <span class="hint">{moment(updatedAt)}</span>
        <Button kind="quiet" icon="remove" label={`Forget ${key}`} onClick={onForget} />
      </div>
      {typeof value === "string" ? <p class="said">{value}</p> : <Json value={value} />}
    </section>
  );
}

export function MemoryView() {
  const [connection, task] = [current.value, useTask<MemoryEntry[]>()];
  const list = (forgotten?: string) =>
    task.run(() =>
      connection.use(async ({ hub }) => {
        if (forgotten !== undefined) await hub.memory.delete(forgotten);
        return (await hub.memory.list()).sort((a, b) => b.updatedAt - a.updatedAt);
      }),
    );
  useEffect(() => void list(), [connection.backend.value]);
  const { value: entries, error } = task.state;
  return (
    <div class="page">
      <PageHead
        title="Memory"
        about={
          entries?.length ? `${counted(entries.length, "fact")} that agents keep of you, across threads.` : undefined
        }
      />
      <Problem error={error} />
      {!entries && !error && <Waiting>Reading…</Waiting>}
      {entries?.map((entry) => (
        <Entry key={entry.key} entry={entry} onForget={() => list(entry.key)} />
      ))}
      {entries?.length === 0 && (
        <Empty icon="memory" title="Nothing is remembered">
          <p>
            With <code>"agent": {'{ "memory": true }'}</code> in the config, the model can keep what it learns of you.
          </p>
        </Empty>
      )}
    </div>
  );
}
