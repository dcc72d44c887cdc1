import { useEffect } from "preact/hooks";
import type { Diagnosis, Hub } from "waypost";
import { Problem, Waiting } from "../../ui/basics.tsx";
import { Code } from "../../ui/code.tsx";
import { useTask } from "../../ui/task.ts";

export function CorsDiagnosis({ server, hub }: { server: string; hub: Partial<Pick<Hub, "diagnose">> }) {
  const task = useTask<Diagnosis | undefined>();
  useEffect(() => void task.run(async () => hub.diagnose?.(server)), [hub]);
  const { value: found, error } = task.state;
  if (error) return <Problem error={error} />;
  if (!found) return <Waiting>Finding out why…</Waiting>;
  if (found.ok) return <p class="muted">This page can reach it now. Reconnect to use it.</p>;
  const fix = Object.entries(found.fix).map(([header, value]) => `${header}: ${value}`);
  return (
    <div class="stack tight">
      <Problem error={{ message: found.message, code: found.problem }} />
      {fix.length > 0 && (
        <>
          <p>
            Have the server answer <code>OPTIONS</code> with status 204, before it asks for any login. That answer and
            every other, errors included, needs these headers:
          </p>
          <Code text={fix.join("\n")} label="the fix" />
        </>
      )}
      <p class="hint">
        If you cannot change the server, reach it from the Worker, or set <code>relay</code> in the config.
      </p>
    </div>
  );
}
