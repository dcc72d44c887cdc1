import type { ContentBlock, Message } from "waypost";

/** A message that came from a server's prompt has one block, and not a list. */
export const blocksOf = (content: Message["content"] | undefined): ContentBlock[] =>
  typeof content === "string" ? [{ type: "text", text: content }] : [content ?? []].flat();

export const textOf = (content: Message["content"] | undefined) =>
  blocksOf(content)
    .flatMap((block) => (block.type === "text" ? [block.text] : []))
    .join("\n\n");
