import { useSignal } from "@preact/signals";
import { useMemo } from "preact/hooks";
import { attempt } from "../lib/attempt.ts";
import { toJson } from "../lib/json.ts";
import { Button } from "./basics.tsx";

/** Laying out a megabyte of text takes a browser seconds. */
const SHOWN_AT_FIRST = 20_000;
const JSON_TOKEN = /("(?:[^"\\]|\\.)*"(?::|))|(-?\d[\d.eE+-]*|\btrue\b|\bfalse\b|\bnull\b)/;

const coloured = (json: string) =>
  json.split(JSON_TOKEN).map((part, index) => {
    if (!part || index % 3 === 0) return part;
    const kind = index % 3 === 2 ? "literal" : part.endsWith(":") ? "key" : "string";
    return (
      <span key={index} class={`json-${kind}`}>
        {part}
      </span>
    );
  });

export function Copy({ text, label = "Copy" }: { text: string; label?: string }) {
  const outcome = useSignal("");
  async function copy() {
    outcome.value = await navigator.clipboard.writeText(text).then(
      () => "Copied",
      () => "The browser refused to copy",
    );
    setTimeout(() => (outcome.value = ""), 2000);
  }
  return (
    <>
      <span class="hint" role="status">
        {outcome.value}
      </span>
      <Button kind="quiet" icon={outcome.value === "Copied" ? "check" : "copy"} label={label} onClick={copy} />
    </>
  );
}

export function download(name: string, content: BlobPart): void {
  // Never the type that a server claims, which could make it a page of this origin.
  const href = URL.createObjectURL(new Blob([content], { type: "application/octet-stream" }));
  Object.assign(document.createElement("a"), { href, download: name }).click();
  URL.revokeObjectURL(href);
}

/** Text of any length. */
export function Code({ text, isJson, label }: { text: string; isJson?: boolean; label?: string }) {
  const most = useSignal(SHOWN_AT_FIRST);
  const shown = text.slice(0, most.value);
  const content = useMemo(
    () => (isJson ? [coloured(shown.slice(0, SHOWN_AT_FIRST)), shown.slice(SHOWN_AT_FIRST)] : shown),
    [shown, isJson],
  );
  return (
    <div class="code">
      <div class="code-tools">
        <Copy text={text} label={label && `Copy ${label}`} />
      </div>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, which must work by keyboard. */}
      <pre tabIndex={0}>{content}</pre>
      {shown.length < text.length && (
        <div class="code-more row">
          <span class="muted">
            Showing {shown.length.toLocaleString("en")} of {text.length.toLocaleString("en")} characters
          </span>
          <Button onClick={() => (most.value *= 4)}>Show more</Button>
          <Button icon="download" onClick={() => download(isJson ? "result.json" : "result.txt", text)}>
            Download
          </Button>
        </div>
      )}
    </div>
  );
}

export function Json({ value }: { value: unknown }) {
  const text = useMemo(() => attempt(() => toJson(value)).value ?? "This is nested too deeply to show.", [value]);
  return <Code text={text} isJson />;
}
