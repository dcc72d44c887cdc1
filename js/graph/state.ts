import type { Storable } from "../check/storable.ts";
import type { ContentBlock } from "../mcp.ts";
import type { BuiltInReducer } from "../names.ts";
import type { FinishReason, Usage } from "../types/model.ts";

export type { Usage };

/** One turn of a conversation, in the same form for every provider. */
export interface Message {
  /** A later message with the same id takes this one's place. */
  id?: string;
  role: "user" | "assistant" | "tool";
  content: string | ContentBlock[];
  /** `arguments` is a string when what the model wrote was not a JSON object. */
  toolCalls?: { id: string; name: string; arguments: Record<string, unknown> | string }[];
  /** What the model wrote, if its calls came as text in place of real ones. */
  callsAsText?: string;
  toolCallId?: string;
  /** On a reply in a conversation with handoffs, the agent that gave it. */
  agent?: string;
  isError?: boolean;
  /** On a tool's message, the arguments that a person approved in place of the model's. Its call then shows them too. */
  editedArguments?: Record<string, unknown>;
  /** On a tool's message, what its sub-agent spent. */
  usage?: Usage;
  /** What the summary that was made for this reply cost. */
  summaryUsage?: Usage;
  reasoning?: string;
  /** The model ran out of tokens, or it or its provider refused to go on. */
  finishReason?: FinishReason;
  /** The JSON of a final answer that fits the agent's `outputSchema`. */
  output?: unknown;
  /** Set on a large result, which the model knows by this name and by `preview`. */
  handle?: string;
  preview?: ContentBlock[];
  /** It is for the model, and not from the user: it asks again after a reply that was no answer, or tells of something. */
  isReminder?: boolean;
  /** The start of a reply that a chat's user stopped, or that a failure cut short. */
  isPartial?: boolean;
  /** What the provider needs back, such as signatures. Keep it as it is. */
  native?: unknown;
}

declare const holds: unique symbol;

/** Gives a key a type: `answer: "replace" as Replace<string>`. */
export type Replace<Value> = "replace" & { [holds]?: Value };
/** Gives a key a type: `rows: "append" as Append<Row>`. */
export type Append<Item> = "append" & { [holds]?: Item };
/** Gives a key a type: `scores: "merge" as Merge<Record<string, number>>`. */
export type Merge<Value extends object> = "merge" & { [holds]?: Value };

/** How writes join a key's value. A function is given `undefined` for the first write, and must not be async. */
export type Reducer = BuiltInReducer | ((current: never, write: never) => unknown);

/** Each key of a graph's state, with its reducer. */
export type StateDeclaration = Record<string, Reducer>;

type Held<R, Otherwise> = typeof holds extends keyof R ? Exclude<R[typeof holds], undefined> : Otherwise;

/** A key's value, and what may be written to it. */
type Channel<R> = R extends (current: never, write: infer Write) => infer Value
  ? [Value | undefined, Write]
  : R extends "append"
    ? [Held<R, unknown>[], readonly Storable<Held<R, unknown>>[]]
    : R extends "sum"
      ? [number, number]
      : R extends "merge"
        ? [Held<R, Record<string, unknown>>, Storable<Partial<Held<R, Record<string, unknown>>>>]
        : R extends "messages"
          ? [Message[], Message | readonly (Message | { id: string; remove: true })[]]
          : [Held<R, unknown> | undefined, Storable<Held<R, unknown>>];

/** The state that the nodes of a graph read, given its declaration. */
export type StateOf<Declaration> = { -readonly [Key in keyof Declaration]: Channel<Declaration[Key]>[0] };
/** What the nodes of a graph may write, given its declaration. */
export type UpdateOf<Declaration> = { -readonly [Key in keyof Declaration]?: Channel<Declaration[Key]>[1] };
