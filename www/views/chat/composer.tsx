import { useSignal } from "@preact/signals";
import { useEffect, useRef } from "preact/hooks";
import { attempt } from "../../lib/attempt.ts";
import { fromJson } from "../../lib/json.ts";
import { go } from "../../state/route.ts";
import type { Thread } from "../../state/thread.ts";
import { Button, Problem, submitOnEnter, submitting } from "../../ui/basics.tsx";

/** A graph that is not known to take text gets an object, unless what is typed does not begin as one. */
const inputOf = (text: string, takesText: boolean) =>
  takesText || /^\s*[^\s{]/.test(text) ? text : fromJson(text.trim() ? text : "{}");

export function Composer({ thread, takesText }: { thread: Thread; takesText: boolean }) {
  const mistake = useSignal<Error>();
  const [text, isRunning] = [thread.draft.value, thread.isRunning.value];
  const isWaiting = !isRunning && thread.view.value.stored?.status === "interrupted";
  const box = useRef<HTMLTextAreaElement>(null);
  useEffect(() => {
    // On a phone it would bring up the keyboard.
    if (matchMedia("(pointer: coarse)").matches || document.activeElement?.matches("input, textarea, select")) return;
    box.current?.focus();
  }, []);
  function send() {
    if (isRunning || (takesText && !text.trim())) return;
    const { value, error } = attempt(() => inputOf(text, takesText));
    mistake.value = error;
    if (error) return;
    void thread.send(value, text);
    go("chat", thread.id);
  }
  return (
    <form class="composer stack tight" onSubmit={submitting(send)}>
      <Problem error={mistake.value} />
      <div class="composer-box">
        <textarea
          ref={box}
          class={takesText ? "" : "mono"}
          rows={1}
          aria-label={takesText ? "Message" : "Input"}
          placeholder={takesText ? "Ask the agent…" : "Optional JSON"}
          value={text}
          onKeyDown={submitOnEnter}
          onInput={(event) => (thread.draft.value = event.currentTarget.value)}
        />
        {isRunning ? (
          <Button icon="stop" onClick={() => thread.stop()}>
            Stop
          </Button>
        ) : (
          <Button kind="primary" icon={takesText ? "up" : "play"} onClick={send}>
            {takesText ? "Send" : "Run"}
          </Button>
        )}
      </div>
      {isWaiting && <p class="hint">New input drops what the run is waiting on.</p>}
    </form>
  );
}
