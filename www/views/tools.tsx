import { signal, useAsyncComputed } from "@preact/signals";
import type { Progress, Tool, ToolResult } from "waypost";
import { FormDraft, SchemaForm } from "../form/form.tsx";
import { toJson } from "../lib/json.ts";
import { current } from "../state/connection.ts";
import { Badge, Button, Fold, ProgressBar } from "../ui/basics.tsx";
import { Json } from "../ui/code.tsx";
import { Content } from "../ui/content.tsx";
import { Task } from "../ui/task.ts";
import { Catalog, Detail } from "./catalog.tsx";
import { Outcome } from "./outcome.tsx";

const MAX_PANELS = 20;
const SEARCH_AFTER_MS = 150;

export const toolFilter = signal({ query: "", server: "" });

const newPanel = (tool: Tool) => ({
  draft: new FormDraft(tool.inputSchema),
  task: new Task<ToolResult>(),
  progress: signal<Progress>(),
});
const panels = new Map<string, ReturnType<typeof newPanel>>();

/** The arguments and results of the tools that were opened last are still there when the user comes back. A tool whose schema has changed gets a new form. */
function panelOf(tool: Tool) {
  const key = `${current.value.place}/${tool.name}/${toJson(tool.inputSchema, 0)}`;
  const panel = panels.get(key) ?? newPanel(tool);
  panels.delete(key);
  panels.set(key, panel);
  for (const old of [...panels.keys()].slice(0, -MAX_PANELS)) panels.delete(old);
  return panel;
}

function Traits({ tool: { annotations: hints = {}, available } }: { tool: Tool }) {
  return (
    <>
      {hints?.readOnlyHint ? (
        <Badge tone="good">Read-only</Badge>
      ) : hints?.destructiveHint === false ? (
        <Badge>Writes</Badge>
      ) : (
        <Badge tone="warn">May be destructive</Badge>
      )}
      {hints?.idempotentHint && <Badge>Idempotent</Badge>}
      {!available && <Badge tone="bad">Its server is down</Badge>}
    </>
  );
}

function ToolDetail({ tool }: { tool: Tool }) {
  const { draft, task, progress } = panelOf(tool);
  const { isBusy } = task.state;
  const call = (args: object) =>
    task.run((signal) => {
      progress.value = undefined;
      return current.value.call(tool, args, { signal, onProgress: (report) => (progress.value = report) });
    });
  return (
    <Detail item={{ ...tool, id: tool.name }} badges={<Traits tool={tool} />}>
      <div class="card stack">
        <SchemaForm title="Arguments" schema={tool.inputSchema} draft={draft} onSubmit={call}>
          <Button kind="primary" icon="play" isBusy={isBusy}>
            Call
          </Button>
          {isBusy && (
            <Button icon="stop" onClick={task.stop}>
              Stop
            </Button>
          )}
        </SchemaForm>
        {isBusy && progress.value && <ProgressBar {...progress.value} />}
      </div>
      <Outcome task={task}>
        {({ content, structuredContent }) =>
          content?.length || structuredContent === undefined ? (
            <Content content={content} />
          ) : (
            <Json value={structuredContent} />
          )
        }
      </Outcome>
      <Fold summary="Definition">{() => <Json value={tool} />}</Fold>
    </Detail>
  );
}

export function Tools() {
  const search = useAsyncComputed(async () => {
    const [filter, hub] = [toolFilter.value, current.value.backend.value?.hub];
    if (!filter.query.trim()) return;
    await new Promise((resolve) => setTimeout(resolve, SEARCH_AFTER_MS));
    if (filter !== toolFilter.peek()) return;
    const found = await hub?.searchTools(filter.query, { limit: 20, server: filter.server || undefined });
    return { filter, names: found?.map(({ name }) => name) };
  });
  const items = current.value.tools.value.map((tool) => ({ ...tool, id: tool.name, tool }));
  const ranked = search.value?.filter === toolFilter.value ? search.value.names : [];
  return (
    <Catalog noun="tool" items={items} filter={toolFilter} ranked={ranked}>
      {({ tool }) => <ToolDetail tool={tool} />}
    </Catalog>
  );
}
