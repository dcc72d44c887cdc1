import { useEffect } from "preact/hooks";
import { clientSetups } from "../../../js/common/clients.ts";
import { WORKER_URL } from "../../state/worker-backend.ts";
import { Fold } from "../../ui/basics.tsx";
import { Code } from "../../ui/code.tsx";
import { useTask } from "../../ui/task.ts";

const url = new URL("mcp", WORKER_URL).href;

/** The Worker's servers as one, for an MCP client. */
export function GatewayCard() {
  const probe = useTask<boolean>();
  // A gateway refuses this request, and a Worker without one has no such route.
  useEffect(() => void probe.run(async () => (await fetch(url)).status !== 404), []);
  if (probe.state.value === undefined) return null;
  return (
    <section class="card stack tight" aria-label="Gateway">
      <h2>One address for all of them</h2>
      {probe.state.value ? (
        <>
          <Code text={url} label="the address" />
          <p class="hint">In place of {"<token>"}, a client sends the token that you signed in with.</p>
          {clientSetups({ url, hasToken: true }).map(({ client, place, text }) => (
            <Fold key={client} summary={`${client}: ${place}`}>
              {() => <Code text={text} label={`the setup of ${client}`} />}
            </Fold>
          ))}
        </>
      ) : (
        <p class="muted">
          With <code>"worker": {'{ "gateway": true }'}</code> in its config, the Worker offers these servers to Claude,
          Cursor or VS Code.
        </p>
      )}
    </section>
  );
}
