import { useChat } from "@ai-sdk/react";
import { lastAssistantMessageIsCompleteWithToolCalls } from "ai";
import { useEffect } from "react";
import { answering } from "waypost/chat";
import { ApprovalCard } from "./approval-card.tsx";
import { Message, type ShopMessage } from "./message.tsx";
import { transport } from "./transport.ts";

const SUGGESTIONS = ["What are my orders?", "Refund the tent", "Make the page dark", "Tell me a story"];

export function Chat({ id, messages: stored, onChange }: { id: string; messages: ShopMessage[]; onChange(): void }) {
  const { messages, status, error, sendMessage, regenerate, stop, addToolOutput } = useChat<ShopMessage>({
    id,
    messages: stored,
    transport,
    resume: true,
    sendAutomaticallyWhen: lastAssistantMessageIsCompleteWithToolCalls,
    onToolCall({ toolCall }) {
      if (toolCall.dynamic || toolCall.toolName !== "set_theme") return;
      const { theme } = toolCall.input;
      document.documentElement.style.colorScheme = theme;
      // To await this here would deadlock.
      addToolOutput({ tool: "set_theme", toolCallId: toolCall.toolCallId, output: `The page is ${theme} now.` });
    },
  });
  const isBusy = status === "submitted" || status === "streaming";
  const last = messages.at(-1);
  const approvals = isBusy ? [] : (last?.metadata?.interrupts ?? []).filter((each) => each.kind === "approval");

  useEffect(() => {
    if (status !== "submitted") onChange();
  }, [status, onChange]);

  function send(form: FormData) {
    const text = String(form.get("text")).trim();
    if (text && !isBusy) sendMessage({ text });
  }

  return (
    <main>
      <div className="scroller">
        <div className="messages" role="log">
          {messages.length === 0 && (
            <section className="welcome">
              <h2>How can we help?</h2>
              {SUGGESTIONS.map((text) => (
                <button key={text} type="button" onClick={() => sendMessage({ text })}>
                  {text}
                </button>
              ))}
            </section>
          )}
          {messages.map((message) => (
            <Message
              key={message.id}
              message={message}
              onEdit={isBusy ? undefined : (text) => sendMessage({ text, messageId: message.id })}
            />
          ))}
          {approvals.map((approval) => (
            <ApprovalCard
              key={approval.id}
              approval={approval}
              onAnswer={(answer) => sendMessage(undefined, answering(approval, answer))}
            />
          ))}
          {error && <p role="alert">{error.message}</p>}
          {last && !isBusy && approvals.length === 0 && (
            <button type="button" className="quiet" onClick={() => regenerate()}>
              Regenerate
            </button>
          )}
        </div>
      </div>
      <form action={send} className="composer">
        <input name="text" aria-label="Message" placeholder="Ask about an order…" autoComplete="off" />
        {isBusy ? (
          <button key="stop" type="button" onClick={stop}>
            Stop
          </button>
        ) : (
          <button key="send" type="submit" className="primary">
            Send
          </button>
        )}
      </form>
    </main>
  );
}
