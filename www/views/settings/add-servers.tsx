import { batch, signal } from "@preact/signals";
import { addressOf } from "../../lib/address.ts";
import { attempt } from "../../lib/attempt.ts";
import { type Addition, readPasted, serversIn, withAddition } from "../../state/config-text.ts";
import { connections, switchTo } from "../../state/connection.ts";
import { type SecretValues, secretId, secretsIn, serverOwner } from "../../state/secrets.ts";
import { configText, place } from "../../state/settings.ts";
import { Segments } from "../../ui/basics.tsx";
import { type Closable, FormDialog } from "../../ui/dialog.tsx";
import { boundTo, CodeInput, Input } from "../../ui/inputs.tsx";
import { SecretInputs, withTyped } from "./secrets.tsx";

const TOKEN = "TOKEN";
const EXAMPLE = '{\n  "mcpServers": {\n    "docs": { "url": "https://docs.example.com/mcp" }\n  }\n}';

// Outside the dialog, so that closing it loses nothing.
const mode = signal<"url" | "paste">("url");
const [url, name, bearer, pasted] = [signal(""), signal(""), signal(""), signal("")];
const typed = signal<SecretValues>({});

function suggestedName(): string {
  const labels = addressOf(url.value)?.hostname.split(".") ?? [];
  const stem = labels.slice(0, -1).find((label) => /^(?!(mcp|api|www)$)[a-z]/.test(label)) ?? "server";
  const taken = serversIn(configText.value);
  for (let count = 1; ; count++) {
    const candidate = count === 1 ? stem : `${stem}${count}`;
    if (!taken.has(candidate)) return candidate;
  }
}

function byUrl(): [Addition, SecretValues] {
  const [href, key] = [addressOf(url.value)?.href, name.value.trim() || suggestedName()];
  if (!href) throw new Error("That is not an address. Write one such as https://docs.example.com/mcp.");
  if (serversIn(configText.value).has(key)) throw new Error(`There is a server named "${key}" already.`);
  const secret = bearer.value.trim().replace(/^Bearer\s+/i, "");
  const headers = secret ? { Authorization: `Bearer \${${TOKEN}}` } : undefined;
  const values = { [secretId(serverOwner(key, href), TOKEN)]: secret };
  return [{ servers: new Map([[key, { url: href, headers }]]), settings: {} }, values];
}

/** Those of the config as it will be that the paste brings along. */
function secretsOf(addition: Addition) {
  const known = new Set(secretsIn(configText.value).map(({ id }) => id));
  const all = secretsIn(attempt(() => withAddition(configText.value, addition)).value ?? "");
  return all.filter(({ id, owner }) => !known.has(id) || (owner.kind === "server" && addition.servers.has(owner.name)));
}

async function add(signal: AbortSignal): Promise<void> {
  const [addition, values] = mode.value === "url" ? byUrl() : [readPasted(pasted.value), typed.value];
  await connections.page.open({ config: withAddition(configText.value, addition), secrets: withTyped(values) }, signal);
  batch(() => {
    for (const text of mode.value === "url" ? [url, name, bearer] : [pasted]) text.value = "";
    typed.value = {};
    switchTo("page");
  });
}

function Preview({ addition: { servers, settings } }: { addition: Addition }) {
  const known = serversIn(configText.value);
  const names = Object.groupBy(servers.keys(), (server) => (known.has(server) ? "Replaces" : "Adds"));
  const parts = Object.entries({ ...names, "Also takes": Object.keys(settings) }).filter(([, list]) => list.length > 0);
  return (
    <p class="muted" role="status">
      {parts.map(([verb, list]) => `${verb} ${list.join(", ")}.`).join(" ")}
    </p>
  );
}

export function AddServers({ onClose }: Closable) {
  const read = pasted.value.trim() ? attempt(() => readPasted(pasted.value)) : {};
  return (
    <FormDialog
      title="Add servers"
      action="Add"
      isBlocked={mode.value === "paste" && Boolean(read.error)}
      onSubmit={add}
      onClose={onClose}
    >
      <Segments
        label="How"
        options={[
          ["url", "By URL"],
          ["paste", "Paste a config"],
        ]}
        value={mode.value}
        onChange={(to) => (mode.value = to)}
      />
      {mode.value === "url" ? (
        <>
          <Input label="URL" placeholder="https://docs.example.com/mcp" isRequired {...boundTo(url)} />
          <Input
            label="Name"
            placeholder={suggestedName()}
            hint="Its tools' names begin with this."
            {...boundTo(name)}
          />
          <Input
            label="Bearer token"
            hint="Optional, and kept until this tab closes. OAuth needs none."
            isSecret
            {...boundTo(bearer)}
          />
        </>
      ) : (
        <>
          <CodeInput
            label="Config from Claude Desktop, VS Code, Cursor or Waypost"
            placeholder={EXAMPLE}
            mistake={read.error}
            {...boundTo(pasted)}
          />
          {read.value && <Preview addition={read.value} />}
          {read.value && <SecretInputs secrets={secretsOf(read.value)} typed={typed} />}
        </>
      )}
      {place.value === "worker" && <p class="hint">They are added to this page, and the console switches to it.</p>}
    </FormDialog>
  );
}
