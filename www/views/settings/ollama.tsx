import { useEffect } from "preact/hooks";
import { isLoopback } from "../../lib/address.ts";
import { Button } from "../../ui/basics.tsx";
import { useTask } from "../../ui/task.ts";

const TAGS = "http://localhost:11434/api/tags";
const MAX_OFFERED = 12;

async function installedModels(): Promise<string[]> {
  const { models }: { models: { name: string }[] } = await (await fetch(TAGS)).json();
  return models.slice(0, MAX_OFFERED).map(({ name }) => String(name));
}

/** Shows nothing unless Ollama is running on this computer. */
export function OllamaModels({ isWanted, onChoose }: { isWanted: boolean; onChoose(model: string): void }) {
  const task = useTask<string[]>();
  // A browser asks its user before a page from the internet may look at their computer.
  const mayLook = isWanted || isLoopback(location);
  useEffect(() => void (mayLook && task.run(installedModels)), [mayLook]);
  if (!task.state.value?.length) return null;
  return (
    <fieldset class="field" aria-label="Ollama on this computer">
      <span class="label">Ollama on this computer has</span>
      <div class="row">
        {task.state.value.map((model) => (
          <Button key={model} onClick={() => onChoose(model)}>
            {model}
          </Button>
        ))}
      </div>
    </fieldset>
  );
}
