import { signal } from "@preact/signals";
import { useEffect, useMemo } from "preact/hooks";
import type { ResourceContents } from "waypost";
import { FormDraft, SchemaForm, textsSchema } from "../form/form.tsx";
import { expand, variablesOf } from "../lib/uri-template.ts";
import { current } from "../state/connection.ts";
import { Badge, Button } from "../ui/basics.tsx";
import { Resource } from "../ui/content.tsx";
import { useTask } from "../ui/task.ts";
import { Catalog, Detail, type Item } from "./catalog.tsx";
import { useListing } from "./listing.ts";
import { Outcome } from "./outcome.tsx";

const filter = signal({ query: "", server: "" });

/** Its `id` is its address, or the template of one. */
function ResourceDetail({ item }: { item: Item & { isTemplate: boolean } }) {
  const task = useTask<{ contents: ResourceContents[] }>();
  const schema = textsSchema(variablesOf(item.id));
  const draft = useMemo(() => new FormDraft(schema), []);
  const read = (values: object = {}) =>
    task.run(async () => {
      const uri = item.isTemplate ? expand(item.id, values as Record<string, string>) : item.id;
      return current.value.use(({ hub }) => hub.readResource(item.server, uri));
    });
  useEffect(() => void (item.isTemplate || read()), []);
  return (
    <Detail
      item={item}
      badges={
        <>
          <code>{item.id}</code>
          {item.isTemplate && <Badge>Template</Badge>}
        </>
      }
    >
      {item.isTemplate ? (
        <div class="card">
          <SchemaForm title="Variables" schema={schema} draft={draft} onSubmit={read}>
            <Button kind="primary" isBusy={task.state.isBusy}>
              Read
            </Button>
          </SchemaForm>
        </div>
      ) : (
        <div class="row">
          <Button icon="refresh" isBusy={task.state.isBusy} onClick={read}>
            Read again
          </Button>
        </div>
      )}
      <Outcome task={task}>
        {({ contents }) => contents.map((each, index) => <Resource key={index} resource={each} />)}
      </Outcome>
    </Detail>
  );
}

export function Resources() {
  const listing = useListing(async (hub, only) => {
    const [resources, templates] = await Promise.all([hub.resources(only), hub.resourceTemplates(only)]);
    return [
      ...templates.map((template) => ({ ...template, id: template.uriTemplate, isTemplate: true })),
      ...resources.map((resource) => ({ ...resource, id: resource.uri, isTemplate: false })),
    ];
  });
  return (
    <Catalog noun="resource" filter={filter} {...listing}>
      {(item) => <ResourceDetail item={item} />}
    </Catalog>
  );
}
