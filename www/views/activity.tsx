import { signal } from "@preact/signals";
import { toJson } from "../lib/json.ts";
import { clock } from "../lib/words.ts";
import { MAX_ENTRIES, type WireEntry } from "../state/activity.ts";
import { current } from "../state/connection.ts";
import { go, route } from "../state/route.ts";
import { Button, Empty, Fold, PageHead, Segments } from "../ui/basics.tsx";
import { Code, download } from "../ui/code.tsx";
import { usePolling } from "../ui/polling.ts";
import { Timeline } from "./timeline.tsx";

const POLL_MS = 3000;

const [query, showsHeads] = [signal(""), signal(false)];

function WireRow({ entry: { at, direction, peer, title, text } }: { entry: WireEntry }) {
  const line = (
    <>
      <span class="hint when">{clock(at)}</span>
      <span class={`peer ${direction}`}>
        {direction === "out" ? "to" : "from"} {peer}
      </span>
      <span class="mono name">{title}</span>
    </>
  );
  return (
    <li>{text ? <Fold summary={line}>{() => <Code text={text} isJson />}</Fold> : <div class="line">{line}</div>}</li>
  );
}

function WireLog() {
  const [entries, wanted] = [current.value.activity.wire.value, query.value.toLowerCase()];
  const has = ({ peer, title, text }: WireEntry) =>
    !wanted || `${peer} ${title} ${text}`.toLowerCase().includes(wanted);
  const shown = entries.filter((entry) => (showsHeads.value || !entry.isHead) && has(entry)).reverse();
  return (
    <>
      <div class="row">
        <input
          class="grow"
          type="search"
          aria-label="Filter the log"
          placeholder="Filter by server, method or text"
          value={query.value}
          onInput={(event) => (query.value = event.currentTarget.value)}
        />
        <label class="check">
          <input type="checkbox" checked={showsHeads.value} onChange={() => (showsHeads.value = !showsHeads.value)} />
          HTTP headers
        </label>
        <Button icon="download" onClick={() => download("wire-log.json", toJson({ version: 1, entries }))}>
          Download
        </Button>
      </div>
      {shown.length === 0 ? (
        <Empty icon="activity" title={entries.length > 0 ? "Nothing matches" : "Nothing has been sent"} />
      ) : (
        <ol class="card wire" aria-label="Wire log">
          {shown.map((entry) => (
            <WireRow key={entry.id} entry={entry} />
          ))}
        </ol>
      )}
    </>
  );
}

function Calls() {
  const spans = current.value.activity.spans.value;
  if (spans.length > 0)
    return (
      <div class="card">
        <Timeline spans={spans} />
      </div>
    );
  return (
    <Empty icon="activity" title="No calls yet">
      <p>Call a tool or run a graph, and each call shows here with its retries and failovers.</p>
    </Empty>
  );
}

export function ActivityView() {
  const { activity, backend, place } = current.value;
  usePolling(async () => backend.value?.readActivity?.(), POLL_MS, [backend.value]);
  const tab = route.value[1] === "wire" ? "wire" : "timeline";
  return (
    <div class="page">
      <PageHead title="Activity" about={`The latest ${MAX_ENTRIES} entries since this page was loaded, newest first.`}>
        <Segments
          label="Show"
          options={[
            ["timeline", "Timeline"],
            ["wire", "Wire log"],
          ]}
          value={tab}
          onChange={(to) => go("activity", to)}
        />
        <Button onClick={() => activity.clear()}>Clear</Button>
      </PageHead>
      {tab === "wire" ? <WireLog /> : <Calls />}
      {place === "worker" && (
        <p class="hint">
          The Worker tells only the holder of its token of retries and failovers, and of messages only if its config has{" "}
          <code>"wireLog": true</code>.
        </p>
      )}
    </div>
  );
}
