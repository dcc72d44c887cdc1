import { render } from "preact";
import { useEffect, useState } from "preact/hooks";
import { AGENT, type Backend } from "./backend.ts";
import { Problem } from "./problem.tsx";
import { Runs } from "./runs.tsx";
import { open, SettingsForm, storedSettings } from "./settings.tsx";
import { Servers, ToolCard } from "./tools.tsx";

function Console() {
  const [settings, setSettings] = useState(storedSettings);
  const [{ backend, error }, setConnection] = useState<{ backend?: Backend; error?: unknown }>({});

  useEffect(() => {
    let wanted = true;
    setConnection({});
    const opened = open(settings).then(
      (backend) => ({ backend }),
      (error) => ({ error, backend: undefined }),
    );
    void opened.then((connection) => wanted && setConnection(connection));
    return () => {
      wanted = false;
      void opened.then(({ backend }) => backend?.close());
    };
  }, [settings]);

  return (
    <>
      <header>
        <h1>Waypost</h1>
        <SettingsForm settings={settings} onChange={setSettings} />
      </header>
      <main>
        <Problem error={error} />
        {!backend && !error && <p class="quiet">Connecting…</p>}
        {backend && (
          <>
            <h2>Servers</h2>
            <Servers backend={backend} onLogin={() => setSettings({ ...settings })} />
            <h2>Tools</h2>
            {backend.tools.map((tool) => (
              <ToolCard key={tool.name} backend={backend} tool={tool} />
            ))}
            <h2>Graphs</h2>
            {backend.graphs.map((graph) => (
              <Runs key={graph} backend={backend} graph={graph} />
            ))}
            {!backend.graphs.includes(AGENT) && (
              <p class="quiet">To chat with an agent, run inside this page and name a model, or give the Worker one.</p>
            )}
          </>
        )}
      </main>
    </>
  );
}

render(<Console />, document.body);
