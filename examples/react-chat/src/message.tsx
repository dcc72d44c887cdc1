import type { UIMessage } from "@ai-sdk/react";
import { getToolName, isToolUIPart } from "ai";
import type { ChatData, ChatMetadata } from "waypost/chat";

type PageTools = { set_theme: { input: { theme: "light" | "dark" }; output: string } };

export type ShopMessage = UIMessage<ChatMetadata, ChatData, PageTools>;

const STATES: Record<string, string> = {
  "approval-requested": "waits for you",
  "output-available": "done",
  "output-denied": "refused",
  "output-error": "failed",
};

function Part({ part }: { part: ShopMessage["parts"][number] }) {
  if (part.type === "text") return <p>{part.text}</p>;
  if (!isToolUIPart(part)) return null;
  return (
    <details className="call">
      <summary>
        <code>{getToolName(part)}</code> {STATES[part.state] ?? "running"}
      </summary>
      <pre>{JSON.stringify({ input: part.input, output: part.output ?? part.errorText }, null, 2)}</pre>
    </details>
  );
}

export function Message({ message, onEdit }: { message: ShopMessage; onEdit?(text: string): void }) {
  function edit() {
    const text = prompt("Edit your message", message.parts.find((part) => part.type === "text")?.text);
    if (text) onEdit?.(text);
  }

  return (
    <article className={message.role}>
      {message.role === "user" && onEdit && (
        <button type="button" className="quiet" onClick={edit}>
          Edit
        </button>
      )}
      {message.parts.map((part, index) => (
        <Part key={index} part={part} />
      ))}
    </article>
  );
}
