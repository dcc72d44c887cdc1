import { useSignal } from "@preact/signals";
import type { Config, ModelConfig } from "waypost";
import { addressOf } from "../../lib/address.ts";
import { fromJson } from "../../lib/json.ts";
import { withValue } from "../../state/config-text.ts";
import { connections, switchTo } from "../../state/connection.ts";
import { modelOwner, secretId } from "../../state/secrets.ts";
import { configText, place, secretValues } from "../../state/settings.ts";
import { type Closable, FormDialog } from "../../ui/dialog.tsx";
import { boundTo, Input } from "../../ui/inputs.tsx";
import { OllamaModels } from "./ollama.tsx";
import { withTyped } from "./secrets.tsx";

const KEY = "MODEL_API_KEY";
const PROVIDERS = {
  "openai-compatible": "OpenAI-compatible",
  ollama: "Ollama",
  openai: "OpenAI",
  anthropic: "Anthropic",
  gemini: "Gemini",
  openrouter: "OpenRouter",
  groq: "Groq",
  mistral: "Mistral",
  deepseek: "DeepSeek",
  xai: "xAI",
  azure: "Azure",
};

/** One with a `${NAME}` in it is left for `connect` to judge. */
function checkedAddress(typed: string): string {
  const address = typed.includes("${") ? typed.trim() : addressOf(typed)?.href.replace(/\/$/, "");
  if (!address) throw new Error("The Base URL is not an address. Write one such as http://localhost:11434/v1.");
  return address;
}

export function NameModel({ onClose }: Closable) {
  const { model: configured, agent } = fromJson(configText.value) as Config;
  const known: Partial<ModelConfig> = [configured].flat()[0] ?? {};
  const provider = useSignal<string>(known.provider ?? "openai-compatible");
  const [baseUrl, model] = [useSignal(known.baseUrl ?? ""), useSignal(known.model ?? "")];
  const key = useSignal(secretValues.value[secretId(modelOwner(provider.value, known.baseUrl), KEY)] ?? "");
  const [isKeyTyped, usesCode] = [useSignal(false), useSignal(agent?.code === true)];

  async function save(signal: AbortSignal) {
    const address = baseUrl.value.trim() ? checkedAddress(baseUrl.value) : undefined;
    const { apiKey, headers, ...others } = known.provider === provider.value ? known : {};
    // What the config holds for one address must not go to another.
    const kept = address === known.baseUrl ? { apiKey: apiKey?.includes(KEY) ? undefined : apiKey, headers } : {};
    const typedKey = key.value.trim() ? { apiKey: `\${${KEY}}` } : {};
    const named = {
      ...others,
      provider: provider.value,
      model: model.value.trim(),
      baseUrl: address,
      ...kept,
      ...typedKey,
    };
    let config = withValue(configText.value, Array.isArray(configured) ? ["model", 0] : ["model"], named);
    if (usesCode.value !== (agent?.code === true)) config = withValue(config, ["agent", "code"], usesCode.value);
    const secrets = withTyped({ [secretId(modelOwner(provider.value, address), KEY)]: key.value.trim() });
    await connections.page.open({ config, secrets }, signal);
    switchTo("page");
  }
  function changeProvider(to: string) {
    provider.value = to;
    // One provider's key must not go to another.
    key.value = baseUrl.value = "";
  }
  function changeAddress(to: string) {
    baseUrl.value = to;
    if (!isKeyTyped.value) key.value = "";
  }
  function changeKey(to: string) {
    key.value = to;
    isKeyTyped.value = true;
  }
  function chooseOllama(name: string) {
    changeProvider("ollama");
    model.value = name;
  }
  const isLocal = ["openai-compatible", "ollama"].includes(provider.value);
  const needsUrl = ["openai-compatible", "azure"].includes(provider.value);
  return (
    <FormDialog title="Name a model" action="Save" onSubmit={save} onClose={onClose}>
      <OllamaModels isWanted={provider.value === "ollama"} onChoose={chooseOllama} />
      <label class="field">
        <span class="label">Provider</span>
        <select value={provider.value} onChange={(event) => changeProvider(event.currentTarget.value)}>
          {Object.entries(PROVIDERS).map(([id, label]) => (
            <option key={id} value={id}>
              {label}
            </option>
          ))}
        </select>
      </label>
      <Input
        label="Base URL"
        isRequired={needsUrl}
        placeholder={isLocal ? "http://localhost:11434/v1" : "The provider's own"}
        hint={`It must allow requests from ${location.origin}.`}
        value={baseUrl.value}
        onInput={changeAddress}
      />
      <Input label="Model" isRequired placeholder={isLocal ? "qwen3" : ""} {...boundTo(model)} />
      <Input
        label="API key"
        isSecret
        hint="Kept until this tab closes. A local model needs none."
        value={key.value}
        onInput={changeKey}
      />
      <label class="check">
        <input type="checkbox" checked={usesCode.value} onChange={() => (usesCode.value = !usesCode.value)} />
        Code mode: it calls tools from scripts
      </label>
      {place.value === "worker" && <p class="hint">The model is this page's, and the console switches to it.</p>}
    </FormDialog>
  );
}
