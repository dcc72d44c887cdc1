import { signal, useSignal } from "@preact/signals";
import type { ThreadInfo } from "waypost";
import { AGENT } from "../../../js/common/config.ts";
import { moment } from "../../lib/words.ts";
import { current, switchTo } from "../../state/connection.ts";
import { go, href, route } from "../../state/route.ts";
import { threads } from "../../state/threads.ts";
import { Button, Empty, PageHead, Problem, Waiting } from "../../ui/basics.tsx";
import { Boundary } from "../../ui/boundary.tsx";
import { Icon } from "../../ui/icon.tsx";
import { usePolling } from "../../ui/polling.ts";
import { opensDialog } from "../settings/index.tsx";
import { Status } from "./status.tsx";
import { ThreadView } from "./thread.tsx";

const SHOWN_AT_ONCE = 20;
const POLL_MS = 3000;

const chosenGraph = signal(AGENT);

function ThreadLink({ info }: { info: ThreadInfo }) {
  return (
    <a href={href("chat", info.thread)} aria-current={info.thread === route.value[1]}>
      <span class="name">{info.title ?? info.graph ?? info.thread}</span>
      <span class="row spread hint">
        {info.updatedAt && moment(info.updatedAt)}
        {info.status !== "done" && <Status status={info.status} waiting={info.waiting} />}
      </span>
    </a>
  );
}

function Chosen({ graphs }: { graphs: string[] }) {
  const [, id] = route.value;
  const graph = graphs.includes(chosenGraph.value) ? chosenGraph.value : graphs[0];
  const thread = id ? threads.value.find(id) : graph && threads.value.unsent(graph);
  if (thread) {
    const choose = (name: string) => {
      chosenGraph.value = name;
      if (id) go("chat", "");
      // The view is made anew for the other graph.
      requestAnimationFrame(() => document.querySelector<HTMLElement>(".chooser select")?.focus());
    };
    const chooser = (
      <label class="chooser row">
        <span class="label">Graph</span>
        <select class="small" value={thread.graph} onChange={(event) => choose(event.currentTarget.value)}>
          {graphs.map((name) => (
            <option key={name}>{name}</option>
          ))}
        </select>
      </label>
    );
    return <ThreadView key={`${current.value.place}/${thread.id}`} thread={thread} chooser={chooser} />;
  }
  if (id && !threads.value.listed.value) return <Waiting>Opening the thread…</Waiting>;
  const isInPage = current.value.place === "page";
  return id ? (
    <Empty icon="chat" title="That thread is not here">
      <p>It was deleted, or it is {isInPage ? "on the Worker" : "in this page"}.</p>
      <Button onClick={() => switchTo(isInPage ? "worker" : "page")}>
        Look {isInPage ? "on the Worker" : "in this page"}
      </Button>
      <a class="button" href={href("chat", "")}>
        Begin a new one
      </a>
    </Empty>
  ) : (
    <Empty icon="chat" title="Chat needs a model">
      <p>Name one that runs on your computer, or one of a provider. It gets the tools of all your servers.</p>
      <Button kind="primary" onClick={opensDialog("model")}>
        Name a model
      </Button>
    </Empty>
  );
}

export function Chat() {
  const { backend, place } = current.value;
  const [{ listed, error }, most] = [threads.value, useSignal(SHOWN_AT_ONCE)];
  const graphs = backend.value?.graphs ?? [];
  usePolling(() => threads.value.refresh(), POLL_MS, [backend.value]);
  return (
    // On a phone, `#/chat` is the list and `#/chat/` a new thread.
    <div class={`split chat ${route.value.length > 1 ? "has-choice" : ""}`}>
      <div class="list-pane">
        <PageHead title="Chat">
          <a class="button" href={href("chat", "")}>
            <Icon name="plus" /> New thread
          </a>
        </PageHead>
        <Problem error={error.value} />
        <ul class="list" aria-label="Threads">
          {listed.value?.slice(0, most.value).map((info) => (
            <li key={`${place}/${info.thread}`}>
              <ThreadLink info={threads.value.latest(info)} />
            </li>
          ))}
          {listed.value?.length === 0 && (
            <li class="hint">
              Your threads are kept {place === "page" ? "in this browser" : "on the Worker"}, and show here.
            </li>
          )}
          {(listed.value?.length ?? 0) > most.value && (
            <li>
              <Button onClick={() => (most.value += SHOWN_AT_ONCE)}>Show more</Button>
            </li>
          )}
        </ul>
        {graphs.length > 0 && (place === "page" || !graphs.includes(AGENT)) && (
          <Button onClick={opensDialog("model")}>{graphs.includes(AGENT) ? "Change the model" : "Name a model"}</Button>
        )}
      </div>
      <div class="detail-pane">
        <Boundary what="This thread" resetBy={route.value}>
          <Chosen graphs={graphs} />
        </Boundary>
      </div>
    </div>
  );
}
