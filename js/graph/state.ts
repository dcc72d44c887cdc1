import type { ContentBlock } from "../mcp.ts";

export interface Usage {
  inputTokens: number;
  outputTokens: number;
}

export interface Message {
  /** A later message with the same id takes this one's place. */
  id?: string;
  role: "user" | "assistant" | "tool";
  content: string | ContentBlock[];
  /** `arguments` is a string when what the model wrote was not a JSON object. */
  toolCalls?: { id: string; name: string; arguments: Record<string, unknown> | string }[];
  toolCallId?: string;
  isError?: boolean;
  usage?: Usage;
}

declare const holds: unique symbol;

/** Gives a key a type: `answer: "replace" as Replace<string>`. */
export type Replace<Value> = "replace" & { [holds]?: Value };
/** Gives a key a type: `rows: "append" as Append<Row>`. */
export type Append<Item> = "append" & { [holds]?: Item };
/** Gives a key a type: `scores: "merge" as Merge<Record<string, number>>`. */
export type Merge<Value extends object> = "merge" & { [holds]?: Value };

/** How writes join a key's value. A function is given `undefined` for the first write, and must not be async. */
export type Reducer = "replace" | "append" | "sum" | "merge" | "messages" | ((current: never, write: never) => unknown);

export type StateDeclaration = Record<string, Reducer>;

type Held<R, Otherwise> = typeof holds extends keyof R ? Exclude<R[typeof holds], undefined> : Otherwise;

/** A key's value, and what may be written to it. */
type Channel<R> = R extends (current: never, write: infer Write) => infer Value
  ? [Value | undefined, Write]
  : R extends "append"
    ? [Held<R, unknown>[], readonly Held<R, unknown>[]]
    : R extends "sum"
      ? [number, number]
      : R extends "merge"
        ? [Held<R, Record<string, unknown>>, Partial<Held<R, Record<string, unknown>>>]
        : R extends "messages"
          ? [Message[], Message | readonly (Message | { id: string; remove: true })[]]
          : [Held<R, unknown> | undefined, Held<R, unknown>];

export type StateOf<Declaration> = { -readonly [Key in keyof Declaration]: Channel<Declaration[Key]>[0] };
export type UpdateOf<Declaration> = { -readonly [Key in keyof Declaration]?: Channel<Declaration[Key]>[1] };
