import type { ContentBlock, Message } from "waypost";
import { clipped } from "./words.ts";

/** A message that came from a server's prompt has one block, and not a list. */
export const blocksOf = (content: Message["content"] | undefined): ContentBlock[] =>
  typeof content === "string" ? [{ type: "text", text: content }] : [content ?? []].flat();

export const textOf = (content: Message["content"] | undefined) =>
  blocksOf(content)
    .flatMap((block) => (block.type === "text" ? [block.text] : []))
    .join("\n\n");

/** How the user began. */
export const titleOf = (messages: Message[] | undefined) =>
  Array.isArray(messages) ? clipped(textOf(messages.find(({ role }) => role === "user")?.content), 80) : "";
