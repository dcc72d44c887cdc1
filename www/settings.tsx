import type { Config } from "waypost";
import { type Backend, inPage, onWorker } from "./backend.ts";

/** The form's fields, as typed. */
export type Settings = Partial<Record<"place" | "token" | "config" | "baseUrl" | "model" | "apiKey", string>>;

const KEY = "waypost-console";

/** This tab's settings. `npm start` passes its token and config in the address's fragment. */
export function storedSettings(): Settings {
  if (location.hash) {
    const fragment = location.hash.slice(1);
    history.replaceState(null, "", location.pathname);
    try {
      const { token, config } = JSON.parse(atob(fragment.replaceAll("-", "+").replaceAll("_", "/")));
      store({ place: "worker", token, config: JSON.stringify(config, null, 2) });
    } catch (error) {
      console.warn("The address's fragment holds no settings.", error);
    }
  }
  return JSON.parse(sessionStorage.getItem(KEY) ?? '{ "place": "page", "config": "{ \\"mcpServers\\": {} }" }');
}

/** The model's key is kept in memory only. */
function store({ apiKey: _, ...settings }: Settings) {
  sessionStorage.setItem(KEY, JSON.stringify(settings));
}

export async function open({
  place,
  token = "",
  config = "",
  baseUrl = "",
  model = "",
  apiKey,
}: Settings): Promise<Backend> {
  if (place === "worker") return onWorker(token);
  const parsed: Config = JSON.parse(config);
  if (baseUrl || model) parsed.model = { provider: "openai-compatible", baseUrl, model, apiKey };
  return inPage(parsed);
}

export function SettingsForm({ settings, onChange }: { settings: Settings; onChange(settings: Settings): void }) {
  function submit(form: HTMLFormElement) {
    const changed = { ...settings, ...Object.fromEntries(new FormData(form)) };
    store(changed);
    onChange(changed);
  }
  const field = (name: keyof Settings, label: string, secret = false) => (
    <label key={name} for={name}>
      {label}
      {secret ? (
        <input id={name} name={name} type="password" autocomplete="off" defaultValue={settings[name]} />
      ) : (
        <input id={name} name={name} defaultValue={settings[name]} />
      )}
    </label>
  );
  return (
    <form
      onSubmit={(event) => {
        event.preventDefault();
        submit(event.currentTarget);
      }}
    >
      <label>
        Run
        <select
          name="place"
          value={settings.place}
          onChange={(event) => submit(event.currentTarget.form as HTMLFormElement)}
        >
          <option value="worker">on the Worker</option>
          <option value="page">inside this page</option>
        </select>
      </label>
      {settings.place === "worker" ? (
        field("token", "Token", true)
      ) : (
        <>
          <label>
            Config
            <textarea name="config" rows={10} spellcheck={false} defaultValue={settings.config} />
          </label>
          {field("baseUrl", "Model's base URL")}
          {field("model", "Model's name")}
          {field("apiKey", "Model's key", true)}
        </>
      )}
      <button type="submit">Connect</button>
    </form>
  );
}
