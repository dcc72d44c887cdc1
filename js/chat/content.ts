// A message's content: MCP's blocks in the thread, and text and files in a chat.

import type { Message } from "../graph/state.ts";
import type { ContentBlock } from "../mcp.ts";
import { publicError } from "./errors.ts";

export interface ChatFile {
  mediaType: string;
  /** Base64. */
  data: string;
  name?: string;
}

/** Text or a file. */
export type Piece = string | ChatFile;

const UNKNOWN_TYPE = "application/octet-stream";

function pieceOf(block: ContentBlock): Piece[] {
  const { text, data, blob, mimeType, uri } = { ...block, ...(block.resource as object) } as Record<string, unknown>;
  const base64 = data ?? blob;
  if (typeof base64 !== "string") return [text ?? uri].filter((words) => typeof words === "string");
  const name = typeof block.name === "string" ? block.name : undefined;
  return [{ mediaType: typeof mimeType === "string" ? mimeType : UNKNOWN_TYPE, data: base64, name }];
}

/** A graph's own nodes may have stored anything as content. What is no block is left out. */
export function piecesOf(content: Message["content"] | undefined): Piece[] {
  if (typeof content === "string") return content ? [content] : [];
  return [content ?? []].flat().flatMap((block) => (block && typeof block === "object" ? pieceOf(block) : []));
}

export const textIn = (pieces: Piece[]): string => pieces.filter((piece) => typeof piece === "string").join("\n");

export const filesIn = (pieces: Piece[]): ChatFile[] => pieces.filter((piece) => typeof piece !== "string");

function blockOf(piece: Piece): ContentBlock {
  if (typeof piece === "string") return { type: "text", text: piece };
  const { mediaType: mimeType, data, name } = piece;
  const [type] = mimeType.split("/");
  if (type === "image" || type === "audio") return { type, data, mimeType, name };
  const uri = `attachment:///${encodeURIComponent(name?.toWellFormed() ?? "file")}`;
  return { type: "resource", resource: { uri, mimeType, blob: data }, name };
}

export function contentOf(pieces: Piece[]): Message["content"] {
  const [first] = pieces;
  return pieces.length === 1 && typeof first === "string" ? first : pieces.map(blockOf);
}

export const urlOf = ({ mediaType, data }: ChatFile) => `data:${mediaType};base64,${data}`;

/** No other address is taken: to fetch it would let a caller choose what the server reads. */
export function fileAt(url: unknown, mediaType: unknown, name: unknown): ChatFile {
  const [start, ownType] = /^data:([^;,]*)[^,]*;base64,/.exec(typeof url === "string" ? url : "") ?? [];
  if (!start) throw publicError("A file must be attached itself, as base64 data. A link to one cannot be used.");
  return {
    mediaType: (typeof mediaType === "string" && mediaType) || ownType || UNKNOWN_TYPE,
    data: (url as string).slice(start.length),
    name: typeof name === "string" ? name : undefined,
  };
}
