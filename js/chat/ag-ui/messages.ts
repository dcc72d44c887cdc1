// A thread's turns as AG-UI's messages, with the ids that they are streamed with.

import { stringify } from "../../json.ts";
import { filesIn, type Piece, piecesOf, textIn } from "../content.ts";
import type { Call, Turn } from "../turns.ts";

export const stepId = (replyId: string, index: number) => `${replyId}-${index}`;

export const reasoningId = (stepId: string) => `${stepId}-reasoning`;

export const resultId = (replyId: string, call: Pick<Call, "id">) => `${replyId}-${call.id}`;

export const isOfReply = (id: unknown, { replyId }: Turn) => typeof id === "string" && id.startsWith(`${replyId}-`);

export const argumentsOf = ({ input }: Call) => (typeof input === "string" ? input : stringify(input));

function partOf(piece: Piece): object {
  if (typeof piece === "string") return { type: "text", text: piece };
  const { mediaType: mimeType, data: value, name } = piece;
  const type = /^(image|audio|video)\//.exec(mimeType)?.[1] ?? "document";
  return { type, source: { type: "data", value, mimeType }, metadata: name === undefined ? name : { filename: name } };
}

export const partsOf = (pieces: Piece[]) => (filesIn(pieces).length > 0 ? pieces.map(partOf) : textIn(pieces));

export const toolCallOf = (call: Call) => ({
  id: call.id,
  type: "function",
  function: { name: call.tool, arguments: argumentsOf(call) },
});

function resultsOf(replyId: string, calls: Call[]): object[] {
  return calls.flatMap((call) => {
    if (!call.result) return [];
    const { outcome, content } = call.result;
    const error = outcome === "ok" ? undefined : textIn(content);
    return [{ id: resultId(replyId, call), role: "tool", toolCallId: call.id, content: partsOf(content), error }];
  });
}

export function toAgUiMessages(turns: Turn[]): object[] {
  return turns.flatMap(({ said, replyId, steps }) => [
    ...(said ? [{ id: said.id, role: "user", content: partsOf(piecesOf(said.content)) }] : []),
    ...steps.flatMap(({ reasoning, content, calls, agent }, index) => {
      const [id, toolCalls] = [stepId(replyId, index), calls.length > 0 ? calls.map(toolCallOf) : undefined];
      return [
        ...(reasoning ? [{ id: reasoningId(id), role: "reasoning", content: reasoning }] : []),
        { id, role: "assistant", name: agent, content: textIn(content) || undefined, toolCalls },
        ...resultsOf(replyId, calls),
      ];
    }),
  ]);
}
