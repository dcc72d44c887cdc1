// How a pinned server's tools differ from their pins, for a person to review and accept.

import { useEffect } from "preact/hooks";
import type { ToolChange } from "waypost";
import { counted } from "../../../js/common/text.ts";
import { CHANGE_IN_WORDS, differencesOf } from "../../../js/common/tool-changes.ts";
import { current } from "../../state/connection.ts";
import { Button, Problem, Waiting } from "../../ui/basics.tsx";
import { Icon } from "../../ui/icon.tsx";
import { useTask } from "../../ui/task.ts";

function Change({ change }: { change: ToolChange }) {
  return (
    <div class="stack tight">
      <h3>
        <code>{change.tool}</code> {CHANGE_IN_WORDS[change.change]}
      </h3>
      <div class="diff mono">
        {differencesOf(change).map(({ path, before, after }) => (
          <>
            {before !== undefined && <del>{`− ${path}: ${before}`}</del>}
            {after !== undefined && <ins>{`+ ${path}: ${after}`}</ins>}
          </>
        ))}
      </div>
    </div>
  );
}

/** Accepting pins just what is shown, so a tool that changes once more meanwhile stays withheld. */
export function ToolChanges({ server, withheld }: { server: string; withheld: number }) {
  const [connection, review, accepting] = [current.value, useTask<ToolChange[]>(), useTask()];
  const read = () => review.run(() => connection.use(({ hub }) => hub.toolChanges(server)));
  useEffect(() => void read(), [connection.backend.value, connection.revision.value, withheld]);
  const { value: changes, error } = review.state;
  return (
    <section class="stack" aria-label={`Changed tools of ${server}`}>
      <div class="notice warn">
        <Icon name="warning" />
        <p>{counted(withheld, "tool")} withheld: this server no longer describes its tools as they were pinned.</p>
      </div>
      {!changes && !error && <Waiting>Comparing…</Waiting>}
      {changes?.map((change) => (
        <Change key={change.tool} change={change} />
      ))}
      {changes && (
        <div class="row">
          <Button
            isBusy={accepting.state.isBusy}
            onClick={() => accepting.run(() => connection.acceptTools(server, changes))}
          >
            Accept these changes
          </Button>
        </div>
      )}
      <Problem error={error ?? accepting.state.error} />
    </section>
  );
}
