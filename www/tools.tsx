import { useState } from "preact/hooks";
import { loginWithPopup, type Tool, type ToolResult } from "waypost";
import type { Backend } from "./backend.ts";
import { Problem } from "./problem.tsx";

export function Servers({ backend, onLogin }: { backend: Backend; onLogin(): void }) {
  const [failure, setFailure] = useState<unknown>();
  const servers = Object.entries(backend.servers);
  if (servers.length === 0) return <p class="quiet">The config names no servers.</p>;
  return (
    <ul>
      {servers.map(([name, { state, protocolVersion, tools, error }]) => (
        <li key={name}>
          <b>{name}</b> <span class={state}>{state}</span>{" "}
          <span class="quiet">{protocolVersion && `${protocolVersion}, ${tools} tools`}</span>
          {state === "login_required" && (
            <button type="button" onClick={() => loginWithPopup(backend, name).then(onLogin, setFailure)}>
              Log in
            </button>
          )}
          <Problem error={state === "login_required" ? failure : error} />{" "}
        </li>
      ))}
    </ul>
  );
}

export const resultText = ({ content }: ToolResult) =>
  content.map((block) => (block.type === "text" ? block.text : `[${block.type}]`)).join("\n");

export function ToolCard({ backend, tool }: { backend: Backend; tool: Tool }) {
  const [outcome, setOutcome] = useState<{ busy?: boolean; result?: ToolResult; error?: unknown }>({});
  const required = (tool.inputSchema.required ?? []) as string[];
  async function call(form: HTMLFormElement) {
    setOutcome({ busy: true });
    try {
      setOutcome({ result: await backend.call(tool.name, JSON.parse(String(new FormData(form).get("arguments")))) });
    } catch (error) {
      setOutcome({ error });
    }
  }
  return (
    <details>
      <summary>
        <code>{tool.name}</code> <span class="quiet">{tool.description}</span>
      </summary>
      <form
        onSubmit={(event) => {
          event.preventDefault();
          void call(event.currentTarget);
        }}
      >
        <label>
          Arguments
          <textarea
            name="arguments"
            spellcheck={false}
            defaultValue={JSON.stringify(Object.fromEntries([required].flat().map((name) => [name, ""])))}
          />
        </label>
        <button type="submit" disabled={outcome.busy}>
          Call
        </button>
      </form>
      {outcome.result && <pre class={outcome.result.isError ? "problem" : ""}>{resultText(outcome.result)}</pre>}
      <Problem error={outcome.error} />
    </details>
  );
}
