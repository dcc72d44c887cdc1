import { counted } from "../../../js/common/text.ts";
import { serversIn } from "../../state/config-text.ts";
import { current } from "../../state/connection.ts";
import { configText } from "../../state/settings.ts";
import { Button, Empty, PageHead, Problem, withInlineCode } from "../../ui/basics.tsx";
import { Boundary } from "../../ui/boundary.tsx";
import { Icon } from "../../ui/icon.tsx";
import { usePolling } from "../../ui/polling.ts";
import { opensDialog } from "../settings/index.tsx";
import { ServerCard } from "./card.tsx";
import { GatewayCard } from "./gateway.tsx";

const CHECK_MS = 10_000;

export function Servers() {
  const connection = current.value;
  const isInPage = connection.place === "page";
  const [statuses, warnings] = [new Map(Object.entries(connection.servers.value)), connection.warnings.value];
  const configs = isInPage ? serversIn(configText.value) : undefined;
  const names = [...(configs ?? statuses).keys()];
  const ready = [...statuses.values()].filter(({ state }) => state === "ready").length;
  const summary = `${ready} of ${names.length} ready, with ${counted(connection.tools.value.length, "tool")}.`;
  usePolling(() => connection.check(), CHECK_MS, [connection]);
  async function refresh() {
    await connection.reopen();
    // A hub in the page has just asked its servers. The Worker's goes by what it last heard.
    if (!isInPage) await connection.check({ isForced: true }).catch(() => {});
  }
  const add = (
    <Button kind="primary" icon="plus" onClick={opensDialog("add")}>
      Add servers
    </Button>
  );
  return (
    <div class="page">
      <PageHead title="Servers" about={names.length > 0 && summary}>
        <Button icon="refresh" isBusy={connection.isOpening.value} onClick={refresh}>
          {isInPage ? "Reconnect" : "Refresh"}
        </Button>
        {isInPage && <Button onClick={opensDialog("config")}>Edit config</Button>}
        {names.length > 0 && add}
      </PageHead>
      <Problem error={connection.error.value} />
      {warnings.length > 0 && (
        <div class="notice warn">
          <Icon name="warning" />
          <ul aria-label="Warnings">
            {warnings.map((warning) => (
              <li key={warning}>{withInlineCode(warning)}</li>
            ))}
          </ul>
        </div>
      )}
      {names.map((name) => (
        <Boundary key={name} what={name} resetBy={connection.backend.value}>
          <ServerCard name={name} status={statuses.get(name)} config={configs?.get(name)} />
        </Boundary>
      ))}
      {names.length === 0 && (
        <Empty icon="servers" title="No servers yet">
          <p>Add an MCP server by its URL, or paste the config that you use in Claude Desktop, VS Code or Cursor.</p>
          {add}
        </Empty>
      )}
      {!isInPage && names.length > 0 && <GatewayCard />}
      {!isInPage && (
        <p class="hint">
          The Worker's servers are those of its <code>WAYPOST_CONFIG</code>. Those that you add run in this page.
        </p>
      )}
    </div>
  );
}
