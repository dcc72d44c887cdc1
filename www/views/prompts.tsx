import { signal } from "@preact/signals";
import { useMemo } from "preact/hooks";
import type { Prompt, PromptResult } from "waypost";
import { AGENT } from "../../js/common/config.ts";
import { FormDraft, SchemaForm, textsSchema } from "../form/form.tsx";
import { toJson } from "../lib/json.ts";
import { current } from "../state/connection.ts";
import { go } from "../state/route.ts";
import { threads } from "../state/threads.ts";
import { Badge, Button } from "../ui/basics.tsx";
import { Content } from "../ui/content.tsx";
import { useTask } from "../ui/task.ts";
import { Catalog, Detail, type Item } from "./catalog.tsx";
import { useListing } from "./listing.ts";
import { Outcome } from "./outcome.tsx";

const filter = signal({ query: "", server: "" });

function startChat({ messages }: PromptResult): void {
  const thread = threads.value.unsent(AGENT);
  void thread.send(messages, "");
  go("chat", thread.id);
}

function PromptDetail({ prompt }: { prompt: Prompt & Item }) {
  const task = useTask<PromptResult>();
  const schema = textsSchema(prompt.arguments ?? []);
  const draft = useMemo(() => new FormDraft(schema), [toJson(schema)]);
  const get = (values: object) =>
    task.run(() =>
      current.value.use(({ hub }) => hub.getPrompt(prompt.server, prompt.name, values as Record<string, string>)),
    );
  const { value: got, isBusy } = task.state;
  return (
    <Detail item={prompt}>
      <div class="card">
        <SchemaForm title="Arguments" schema={schema} draft={draft} onSubmit={get}>
          <Button kind="primary" isBusy={isBusy}>
            Get prompt
          </Button>
          {got && current.value.backend.value?.graphs.includes(AGENT) && (
            <Button icon="chat" onClick={() => startChat(got)}>
              Send to the agent
            </Button>
          )}
        </SchemaForm>
      </div>
      <Outcome task={task}>
        {({ messages }) =>
          messages.map(({ role, content }, index) => (
            <div key={index} class="stack tight">
              <p>
                <Badge>{role}</Badge>
              </p>
              <Content content={[content]} />
            </div>
          ))
        }
      </Outcome>
    </Detail>
  );
}

export function Prompts() {
  const listing = useListing(async (hub, only) =>
    (await hub.prompts(only)).map((prompt) => ({ ...prompt, id: prompt.name })),
  );
  return (
    <Catalog noun="prompt" filter={filter} {...listing}>
      {(prompt) => <PromptDetail prompt={prompt} />}
    </Catalog>
  );
}
