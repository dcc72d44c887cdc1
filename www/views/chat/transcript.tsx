import { useMemo } from "preact/hooks";
import type { HistoryEntry, Message } from "waypost";
import { counted } from "../../../js/common/text.ts";
import { isJsonObject, toJson } from "../../lib/json.ts";
import { blocksOf, textOf } from "../../lib/messages.ts";
import type { State } from "../../state/backend.ts";
import { callsOfScript } from "../../state/call-standing.ts";
import { type Call, messagesOf, RUN_CODE, type RunView } from "../../state/run-view.ts";
import { Badge, Button, Fold } from "../../ui/basics.tsx";
import { Copy, Json } from "../../ui/code.tsx";
import { Content } from "../../ui/content.tsx";
import { Icon } from "../../ui/icon.tsx";
import { Markdown } from "../../ui/markdown.tsx";
import { CallCard } from "./call.tsx";

const Reply = ({ text, reasoning }: { text: string; reasoning?: string }) => (
  <>
    {reasoning && <Fold summary="Reasoning">{() => <Markdown text={reasoning} />}</Fold>}
    {text && <Markdown text={text} />}
  </>
);

function UserMessage({ content }: { content: Message["content"] }) {
  const others = blocksOf(content).filter(({ type }) => type !== "text");
  return (
    <div class="bubble">
      <span class="unseen">You: </span>
      <p class="said">{textOf(content)}</p>
      {others.length > 0 && <Content content={others} />}
    </div>
  );
}

/** The tool messages that follow the one at `index`. Some models use a call's id again in a later turn. */
function resultsAfter(messages: Message[], index: number): Map<string | undefined, Partial<Call>> {
  const results = new Map<string | undefined, Partial<Call>>();
  for (let at = index + 1; messages[at]?.role === "tool"; at++) {
    const { toolCallId, content, isError, editedArguments } = messages[at] as Message;
    const edit = editedArguments && { arguments: editedArguments, isEdited: true };
    results.set(toolCallId, { result: { content: blocksOf(content), isError }, ...edit });
  }
  return results;
}

export function Messages({ view, onFork }: { view: RunView; onFork(count: number): void }) {
  const messages = messagesOf(view);
  const lastReply = messages.findLastIndex(({ role }) => role !== "tool");
  return messages.map(
    ({ role, content, reasoning, toolCalls = [], usage, finishReason, isReminder, isPartial }, index) => {
      if (role === "user") return isReminder ? null : <UserMessage key={index} content={content} />;
      if (role !== "assistant") return null;
      const [text, results] = [textOf(content), resultsAfter(messages, index)];
      return (
        <div key={index} class="stack tight">
          <Reply text={text} reasoning={reasoning} />
          {toolCalls.map(({ id, name, arguments: args }) => {
            const live = index === lastReply ? view.calls.find((call) => call.id === id) : undefined;
            // A sub-agent is called as a tool, and runs as a node.
            const isRunning = index === lastReply && view.running.includes(name);
            const call = { id, tool: name, arguments: args, isRunning, ...live, ...results.get(id) };
            const inner = name === RUN_CODE ? callsOfScript(id, index, messages, view) : undefined;
            return <CallCard key={id} call={call} view={view} inner={inner} />;
          })}
          {toolCalls.length === 0 && !text.trim() && !isPartial && <p class="muted">The model's reply was empty.</p>}
          {toolCalls.length === 0 && (
            <div class="row reply-tools">
              <Copy text={text} label="Copy the answer" />
              {isPartial ? (
                <Badge>Stopped here</Badge>
              ) : (
                <Button kind="quiet" icon="fork" label="Fork from this answer" onClick={() => onFork(index + 1)} />
              )}
              {usage && <span class="hint">{counted(usage.inputTokens + usage.outputTokens, "token")}</span>}
              {finishReason && <Badge tone="warn">{finishReason === "length" ? "Cut short" : "Refused"}</Badge>}
            </div>
          )}
        </div>
      );
    },
  );
}

function Step({ entry, before, onFork }: { entry: HistoryEntry<State>; before?: State; onFork(): void }) {
  const changes = useMemo(
    () => Object.entries(entry.state).filter(([key, value]) => toJson(value, 0) !== toJson(before?.[key], 0)),
    [entry, before],
  );
  const name = entry.nodes.join(", ") || (entry.source === "update" ? "Edit" : "Input");
  return (
    <div class="step">
      <Icon name={entry.source === "step" ? "check" : "play"} />
      <div class="stack tight">
        <div class="row spread">
          <h3 class={entry.source === "step" ? "mono" : ""}>{name}</h3>
          <Button kind="quiet" icon="fork" label={`Fork after step ${entry.step}`} onClick={onFork} />
        </div>
        {changes.map(([key, value]) => (
          <div key={key} class="stack tight">
            <span class="hint">
              {before || entry.step === 1 ? "Wrote" : "Has"} <code>{key}</code>
            </span>
            {isJsonObject(value) && Array.isArray(value.content) ? (
              <Content content={value.content} />
            ) : typeof value === "string" ? (
              <Markdown text={value} />
            ) : (
              <Json value={value} />
            )}
          </div>
        ))}
      </div>
    </div>
  );
}

export const Steps = ({ view: { steps }, onFork }: { view: RunView; onFork(step: number): void }) =>
  steps.map((entry, index) => (
    <Step key={entry.step} entry={entry} before={steps[index - 1]?.state} onFork={() => onFork(entry.step)} />
  ));

/** What is going on, and is not in the state yet. */
export function Live({ view }: { view: RunView }) {
  const { sentText, drafts, calls, state } = view;
  const asked = state.messages?.findLast?.(({ role }) => role !== "tool")?.toolCalls ?? [];
  return (
    <>
      {sentText && <UserMessage content={sentText} />}
      {calls
        .filter(({ id }) => !asked.some((call) => call.id === id))
        .map((call) => (
          <CallCard key={call.id} call={call} view={view} />
        ))}
      {Object.entries(drafts).map(([place, draft]) => (
        <div key={place} class="stack tight">
          {place && <span class="eyebrow">{place}</span>}
          <Reply {...draft} />
        </div>
      ))}
    </>
  );
}
