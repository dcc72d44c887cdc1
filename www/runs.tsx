import { useState } from "preact/hooks";
import type { Interrupt } from "waypost";
import { AGENT, type Backend, type Event, type Start } from "./backend.ts";
import { Problem } from "./problem.tsx";
import { resultText } from "./tools.tsx";

interface Line {
  kind: "user" | "model" | "tool" | "status";
  text: string;
}

/** The answers that a button can give. */
const CHOICES: Partial<Record<Interrupt["kind"], Record<string, object>>> = {
  approval: { Approve: { approved: true }, Refuse: { approved: false } },
  login: { "I have logged in": {} },
  elicitation: { Decline: { action: "decline" } },
  outcome_unknown: { "Send again": { action: "retry" }, "Count as failed": { action: "fail" } },
};

function withEvent(lines: Line[], event: Event): Line[] {
  const last = lines.at(-1);
  switch (event.type) {
    case "token":
      if (last?.kind === "model") return lines.with(-1, { ...last, text: last.text + event.text });
      return [...lines, { kind: "model", text: event.text }];
    case "tool_start":
      return [...lines, { kind: "tool", text: `→ ${event.tool} ${JSON.stringify(event.arguments)}` }];
    case "tool_end":
      return [...lines, { kind: "tool", text: `← ${event.result ? resultText(event.result) : event.error?.message}` }];
    case "end":
      return [...lines, { kind: "status", text: [event.status, event.reason].filter(Boolean).join(": ") }];
    default:
      return lines;
  }
}

/** One thread of one graph. */
export function Runs({ backend, graph }: { backend: Backend; graph: string }) {
  const [thread] = useState(() => crypto.randomUUID());
  const [lines, setLines] = useState<Line[]>([]);
  const [state, setState] = useState<{ busy?: boolean; interrupts?: Interrupt[]; error?: unknown }>({});
  const chats = graph === AGENT;

  async function run(start: () => Start) {
    setState({ busy: true });
    try {
      for await (const event of backend.run(graph, thread, start())) {
        setLines((lines) => withEvent(lines, event));
        if (event.type === "end") setState({ interrupts: event.interrupts });
      }
    } catch (error) {
      setState({ error });
    }
  }

  function submit(form: HTMLFormElement) {
    const text = String(new FormData(form).get("input"));
    if (chats) setLines([...lines, { kind: "user", text }]);
    form.reset();
    void run(() => ({ input: chats ? text : JSON.parse(text || "{}") }));
  }

  return (
    <section aria-label={graph}>
      <h3>{graph}</h3>
      <div role="log">
        {lines.map(({ kind, text }, index) => (
          <p key={index} class={kind}>
            {text}
          </p>
        ))}
      </div>
      {state.interrupts?.map(({ id, kind, node: _, ...details }) => (
        <div key={id} class="question">
          <b>{kind}</b>
          <pre>{JSON.stringify(details, null, 2)}</pre>
          {Object.entries(CHOICES[kind] ?? {}).map(([label, answer]) => (
            <button key={label} type="button" onClick={() => run(() => ({ resume: { [id]: answer } }))}>
              {label}
            </button>
          ))}
        </div>
      ))}
      <Problem error={state.error} />
      <form
        onSubmit={(event) => {
          event.preventDefault();
          submit(event.currentTarget);
        }}
      >
        <label>
          {chats ? "Message" : "Input, as JSON"}
          <input name="input" required={chats} autocomplete="off" placeholder={chats ? "" : "{}"} />
        </label>
        <button type="submit" disabled={state.busy || Boolean(state.interrupts?.length)}>
          {chats ? "Send" : "Run"}
        </button>
      </form>
    </section>
  );
}
