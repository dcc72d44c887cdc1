// MCP's content blocks. Media is shown only from the bytes that came with it, and nothing is fetched.

import { useMemo } from "preact/hooks";
import type { ContentBlock, ResourceContents } from "waypost";
import { attempt } from "../lib/attempt.ts";
import { indented } from "../lib/json.ts";
import { Button, Link } from "./basics.tsx";
import { Code, download, Json } from "./code.tsx";

const MAX_BLOCKS = 100;

function Text({ text }: { text: string }) {
  const pretty = useMemo(() => {
    // Strict JSON only, since a comment would be dropped.
    const isJson = /^\s*[[{]/.test(text) && !attempt(() => JSON.parse(text)).error;
    return isJson ? indented(text) : undefined;
  }, [text]);
  return <Code text={pretty ?? text} isJson={Boolean(pretty)} />;
}

function Bytes({ data, mimeType = "", name }: { data: string; mimeType?: string; name: string }) {
  const [, medium] = /^(image|audio)\/[\w.+-]+$/.exec(mimeType) ?? [];
  const source = `data:${mimeType};base64,${data}`;
  if (medium === "image") return <img src={source} alt={`From the server, as ${mimeType}`} />;
  // biome-ignore lint/a11y/useMediaCaption: a server sends none.
  if (medium === "audio") return <audio src={source} controls />;
  const save = () =>
    download(
      name,
      Uint8Array.from(atob(data), (character) => character.charCodeAt(0)),
    );
  return (
    <div class="row">
      <Button icon="download" onClick={save}>
        Download {mimeType || "the bytes"}
      </Button>
    </div>
  );
}

export const Resource = ({ resource: { uri, mimeType, text, blob = "" } }: { resource: ResourceContents }) => (
  <div class="stack tight">
    <p class="hint">
      <code>{uri}</code> {mimeType}
    </p>
    {typeof text === "string" ? (
      <Text text={text} />
    ) : (
      <Bytes data={blob} mimeType={mimeType} name={String(uri).split("/").at(-1) || "resource"} />
    )}
  </div>
);

function Block({ block }: { block: ContentBlock }) {
  if (block?.type === "text" && typeof block.text === "string") return <Text text={block.text} />;
  if (block?.type === "image" || block?.type === "audio") return <Bytes {...block} name={block.type} />;
  if (block?.type === "resource" && block.resource) return <Resource resource={block.resource} />;
  if (block?.type !== "resource_link") return <Json value={block} />;
  return (
    <p>
      {block.name}:{" "}
      <Link href={block.uri}>
        <code>{block.uri}</code>
      </Link>
    </p>
  );
}

export function Content({ content }: { content: string | ContentBlock[] }) {
  if (typeof content === "string") return <Text text={content} />;
  if (!Array.isArray(content) || content.length === 0) return <p class="muted">No content.</p>;
  return (
    <div class="stack tight">
      {content.slice(0, MAX_BLOCKS).map((block, index) => (
        <Block key={index} block={block} />
      ))}
      {content.length > MAX_BLOCKS && <Json value={content.slice(MAX_BLOCKS)} />}
    </div>
  );
}
