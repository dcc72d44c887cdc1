// What a paused run asks of a person.

import { useSignal } from "@preact/signals";
import { useId, useMemo } from "preact/hooks";
import type { Interrupt } from "waypost";
import { resultAnswer, type Wait } from "../../../js/common/interrupts.ts";
import { FormDraft, SchemaForm } from "../../form/form.tsx";
import { attempt } from "../../lib/attempt.ts";
import { fromJson } from "../../lib/json.ts";
import { current } from "../../state/connection.ts";
import { Button, Fold, Segments, submitting } from "../../ui/basics.tsx";
import { Json } from "../../ui/code.tsx";
import { boundTo, CodeInput, Input } from "../../ui/inputs.tsx";
import { Elicitation } from "../elicitation.tsx";
import { LogIn } from "../login.tsx";

type InterruptProps<Kind> = { interrupt: Extract<Interrupt, { kind: Kind }>; onAnswer(answer: unknown): unknown };

function Approval({ interrupt, onAnswer }: InterruptProps<"approval">) {
  const schema = current.value.tools.value.find(({ name }) => name === interrupt.tool)?.inputSchema;
  const draft = useMemo(() => new FormDraft(schema, interrupt.arguments), []);
  const [mode, reason] = [useSignal<"ask" | "edit" | "refuse">("ask"), useSignal("")];
  const show = (to: typeof mode.value) => () => {
    mode.value = to;
    // The button that has the focus is about to go.
    const card = document.activeElement?.closest(".interrupt");
    requestAnimationFrame(() => card?.querySelector<HTMLElement>("input, textarea, select, .primary")?.focus());
  };
  const back = (
    <Button kind="quiet" onClick={show("ask")}>
      Back
    </Button>
  );
  if (mode.value === "edit") {
    return (
      <SchemaForm
        title="Arguments"
        schema={schema}
        draft={draft}
        isChecked
        onSubmit={(edited) => onAnswer({ approved: true, arguments: edited })}
      >
        <Button kind="primary" icon="check">
          Approve with these
        </Button>
        {back}
      </SchemaForm>
    );
  }
  return (
    <>
      <Json value={interrupt.arguments} />
      {mode.value === "refuse" ? (
        <form
          class="stack"
          onSubmit={submitting(() => onAnswer({ approved: false, reason: reason.value || undefined }))}
        >
          <Input label="Reason" hint="Optional. The model is told." {...boundTo(reason)} />
          <div class="row">
            <Button kind="danger">Refuse the call</Button>
            {back}
          </div>
        </form>
      ) : (
        <div class="row">
          <Button kind="primary" icon="check" onClick={() => onAnswer({ approved: true })}>
            Approve
          </Button>
          <Button onClick={show("edit")}>Edit…</Button>
          <Button onClick={show("refuse")}>Refuse…</Button>
        </div>
      )}
    </>
  );
}

function Question({ interrupt: { value }, onAnswer }: InterruptProps<"input">) {
  const [text, mode] = [useSignal(""), useSignal<"text" | "json">("text")];
  const read = mode.value === "json" ? attempt(() => fromJson(text.value)) : { value: text.value };
  return (
    <form class="stack" onSubmit={submitting(() => read.error || onAnswer(read.value))}>
      {typeof value === "string" ? <p class="said">{value}</p> : <Json value={value} />}
      {mode.value === "json" ? (
        <CodeInput label="Answer" mistake={read.error} {...boundTo(text)} />
      ) : (
        <Input label="Answer" {...boundTo(text)} />
      )}
      <div class="row spread">
        <Button kind="primary">Submit</Button>
        <Segments
          label="Answer with"
          options={[
            ["text", "Text"],
            ["json", "JSON"],
          ]}
          value={mode.value}
          onChange={(to) => (mode.value = to)}
        />
      </div>
    </form>
  );
}

/** Answers for a call with a result that the person gives, so that nothing is sent. */
function GivenResult({ summary, onAnswer }: { summary: string; onAnswer(answer: unknown): unknown }) {
  const text = useSignal("");
  const report = () => onAnswer(resultAnswer(text.value));
  return (
    <Fold summary={summary}>
      {() => (
        <form class="stack" onSubmit={submitting(report)}>
          <Input label="Its result" isRequired {...boundTo(text)} />
          <div class="row">
            <Button kind="primary">Go on with this result</Button>
          </div>
        </form>
      )}
    </Fold>
  );
}

function UnknownOutcome({ interrupt, onAnswer }: InterruptProps<"outcome_unknown">) {
  return (
    <>
      <p>No answer came, so it may or may not have taken effect. Look at the server before you send it again.</p>
      {interrupt.cause && <p class="hint">{interrupt.cause}</p>}
      <Json value={interrupt.arguments} />
      <div class="row">
        <Button onClick={() => onAnswer({ action: "retry" })}>Send it again</Button>
        <Button onClick={() => onAnswer({ action: "fail" })}>Count it as failed</Button>
      </div>
      <GivenResult summary="It did run" onAnswer={onAnswer} />
    </>
  );
}

function Divergence({ interrupt, onAnswer }: InterruptProps<"diverged">) {
  return (
    <>
      <p>
        {interrupt.node} has run before, and now asks for another write in place of what it sent then. Sending this one
        does not undo that.
      </p>
      {interrupt.earlier.map(({ id, tool = "a write", arguments: args }) => (
        <div key={id} class="stack tight">
          <p>
            Already sent: <span class="mono">{tool}</span>
          </p>
          {args && <Json value={args} />}
        </div>
      ))}
      <div class="stack tight">
        <p>
          Not sent yet: <span class="mono">{interrupt.tool}</span>
        </p>
        <Json value={interrupt.arguments} />
      </div>
      <div class="row">
        <Button onClick={() => onAnswer({ action: "send" })}>Send it as well</Button>
        <Button onClick={() => onAnswer({ action: "fail" })}>Count it as failed</Button>
      </div>
      <GivenResult summary="Give it a result, and send nothing" onAnswer={onAnswer} />
    </>
  );
}

function partsOf(interrupt: Exclude<Interrupt, Wait>, onAnswer: (answer: unknown) => unknown) {
  switch (interrupt.kind) {
    case "approval":
      return { title: `Allow ${interrupt.tool}?`, body: <Approval interrupt={interrupt} onAnswer={onAnswer} /> };
    case "elicitation":
      return {
        title: `${interrupt.server} asks`,
        body: <Elicitation request={interrupt.request} onAnswer={onAnswer} />,
      };
    case "outcome_unknown":
      return {
        title: `Did ${interrupt.tool} run?`,
        body: <UnknownOutcome interrupt={interrupt} onAnswer={onAnswer} />,
      };
    case "diverged":
      return {
        title: `Send ${interrupt.tool} as well?`,
        body: <Divergence interrupt={interrupt} onAnswer={onAnswer} />,
      };
    case "input":
      return { title: `${interrupt.node} asks`, body: <Question interrupt={interrupt} onAnswer={onAnswer} /> };
    case "tool":
      return {
        title: `${interrupt.tool} waits for its result`,
        body: (
          <>
            <Json value={interrupt.arguments} />
            <GivenResult summary="Give it a result" onAnswer={onAnswer} />
          </>
        ),
      };
    case "login": {
      const body = (
        <div class="row">
          <LogIn server={interrupt.server} isNeeded onDone={() => onAnswer({})} />
          <Button kind="quiet" onClick={() => onAnswer({})}>
            I have logged in
          </Button>
        </div>
      );
      return { title: `${interrupt.server} needs a login`, body };
    }
  }
}

export function InterruptCard({
  interrupt,
  isHidden,
  onAnswer,
}: InterruptProps<Exclude<Interrupt, Wait>["kind"]> & { isHidden: boolean }) {
  const [id, { title, body }] = [useId(), partsOf(interrupt, onAnswer)];
  return (
    <section class="card interrupt stack" aria-labelledby={id} hidden={isHidden}>
      <h3 id={id}>{title}</h3>
      {body}
    </section>
  );
}
