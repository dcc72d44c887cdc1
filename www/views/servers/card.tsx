import { useSignal } from "@preact/signals";
import type { ServerStatus } from "waypost";
import { counted } from "../../../js/common/text.ts";
import type { JsonObject } from "../../lib/json.ts";
import { duration } from "../../lib/words.ts";
import { withoutServer } from "../../state/config-text.ts";
import { type Connection, current } from "../../state/connection.ts";
import { href } from "../../state/route.ts";
import { configText } from "../../state/settings.ts";
import { Badge, Button, Fold, Problem, type Tone } from "../../ui/basics.tsx";
import { Json } from "../../ui/code.tsx";
import { FormDialog } from "../../ui/dialog.tsx";
import { Markdown } from "../../ui/markdown.tsx";
import { useTask } from "../../ui/task.ts";
import { LogIn } from "../login.tsx";
import { MissingSecrets } from "../settings/secrets.tsx";
import { toolFilter } from "../tools.tsx";
import { CorsDiagnosis } from "./diagnosis.tsx";
import { ToolChanges } from "./tool-changes.tsx";

const STATES: Record<ServerStatus["state"] | "disabled" | "lacking", [Tone, string]> = {
  ready: ["good", "Ready"],
  connecting: ["busy", "Connecting"],
  login_required: ["warn", "Needs a login"],
  down: ["bad", "Down"],
  closed: ["plain", "Closed"],
  disabled: ["plain", "Disabled"],
  lacking: ["warn", "Needs a secret"],
};

/** The median of its calls, or before any, its handshake. The Worker gives no metrics, so there the page times calls. */
function latencyOf({ backend, activity }: Connection, name: string): string {
  const spans = activity.spans.value;
  const metrics = backend.value?.hub.metrics?.()[name];
  const timed = spans.flatMap((span) =>
    span.server === name && span.failure === undefined ? (span.durationMs ?? []) : [],
  );
  const median = metrics ? metrics.calls.latencyMs.p50 : timed.sort((a, b) => a - b)[timed.length >> 1];
  if (median !== undefined) return `${duration(median)} a call`;
  const handshake = metrics?.handshakes.latencyMs.p50;
  return handshake === undefined ? "No calls yet" : `${duration(handshake)} to connect`;
}

/** Without its query, which often holds a key. */
const addressOf = (config: JsonObject = {}) =>
  String(config.url ?? config.serverUrl ?? config.httpUrl ?? config.command ?? "").replace(/\?.*/, "?…");

function LogOut({ server }: { server: string }) {
  const task = useTask();
  return (
    <>
      <Button isBusy={task.state.isBusy} onClick={() => task.run(() => current.value.logout(server))}>
        Log out
      </Button>
      <Problem error={task.state.error} />
    </>
  );
}

function ServerProblem({ name, status: { state, error } }: { name: string; status: ServerStatus }) {
  const hub = current.value.backend.value?.hub;
  if (state === "login_required") return <p class="muted">Log in to use its tools.</p>;
  if (error?.code === "cors_blocked" && hub?.diagnose) return <CorsDiagnosis server={name} hub={hub} />;
  return <Problem error={error} />;
}

/** A server that is disabled has no `status`, and one of the Worker no `config`. */
export function ServerCard({ name, status, config }: { name: string; status?: ServerStatus; config?: JsonObject }) {
  const [connection, isRemoving] = [current.value, useSignal(false)];
  const missing = connection.missing.value.filter(({ owner }) => owner.kind === "server" && owner.name === name);
  const [tone, label] = STATES[missing.length > 0 ? "lacking" : (status?.state ?? "disabled")];
  const [isLoggedIn, needsLogin] = [connection.isLoggedIn(name), status?.state === "login_required"];
  const { serverInfo: info, instructions, capabilities } = status ?? {};
  return (
    <section class="card server stack" aria-label={name}>
      <div class="row spread">
        <div class="server-name">
          <div class="row">
            <h2>{name}</h2>
            <Badge tone={tone}>{label}</Badge>
            {status?.replicaOf && <Badge>Replica of {status.replicaOf}</Badge>}
            {status && status.breaker !== "closed" && (
              <Badge tone="bad">Breaker {status.breaker.replace("_", " ")}</Badge>
            )}
          </div>
          <p class="hint mono">{addressOf(config) || (info && `${info.title ?? info.name} ${info.version}`)}</p>
        </div>
        <div class="row">
          {needsLogin && <LogIn server={name} isNeeded />}
          {isLoggedIn && <LogOut server={name} />}
          {config && (
            <Button kind="quiet" icon="remove" label={`Remove ${name}`} onClick={() => (isRemoving.value = true)} />
          )}
        </div>
      </div>
      {missing.length > 0 && <MissingSecrets secrets={missing} />}
      {status && <ServerProblem name={name} status={status} />}
      {status?.withheld && <ToolChanges server={name} withheld={status.withheld} />}
      {status?.state === "ready" && (
        <>
          <dl class="facts">
            <div>
              <dt>Tools</dt>
              <dd>
                <a
                  href={href("tools")}
                  onClick={() => (toolFilter.value = { query: "", server: status.replicaOf ?? name })}
                >
                  {counted(status.tools, "tool")}
                </a>
              </dd>
            </div>
            <div>
              <dt>Revision</dt>
              <dd>{status.protocolVersion ?? "Not asked yet"}</dd>
            </div>
            <div>
              <dt>Latency</dt>
              <dd>{latencyOf(connection, name)}</dd>
            </div>
            <div>
              <dt>Transport</dt>
              <dd>{status.transport?.toUpperCase() ?? "Not asked yet"}</dd>
            </div>
          </dl>
          <Fold summary="Details">
            {() => (
              <>
                {typeof instructions === "string" && <Markdown text={instructions} />}
                <Json
                  value={{ serverInfo: info, capabilities, metrics: connection.backend.value?.hub.metrics?.()[name] }}
                />
                {/* It may have a login that it does not demand, or one that was made in another browser. */}
                {!isLoggedIn && (
                  <div class="row">
                    <LogIn server={name} />
                    <LogOut server={name} />
                  </div>
                )}
              </>
            )}
          </Fold>
        </>
      )}
      {isRemoving.value && (
        <FormDialog
          title={`Remove ${name}?`}
          action="Remove"
          isDangerous
          onSubmit={async () => {
            if (isLoggedIn) await connection.logout(name);
            await connection.open({ config: withoutServer(configText.value, name) });
          }}
          onClose={() => (isRemoving.value = false)}
        >
          <p>Its settings leave this page's config{isLoggedIn && ", and you are logged out of it"}. Threads stay.</p>
        </FormDialog>
      )}
    </section>
  );
}
