// JSON in which integers beyond 2^53 are `bigint`, as the package gives and takes it.

import { type Node, type ParseError, parseTree, printParseErrorCode } from "jsonc-parser";

export type Members = Record<string, unknown>;

export const isMembers = (value: unknown): value is Members =>
  typeof value === "object" && value !== null && Object.getPrototypeOf(value) === Object.prototype;

const { rawJSON } = JSON as typeof JSON & { rawJSON(text: string): unknown };

export const toJson = (value: unknown, indent = 2): string =>
  JSON.stringify(value, (_, each) => (typeof each === "bigint" ? rawJSON(String(each)) : each), indent) ?? "";

const MISTAKES: Partial<Record<ReturnType<typeof printParseErrorCode>, string>> = {
  PropertyNameExpected: "a name in double quotes should come here",
  ValueExpected: "a value should come here",
  ColonExpected: "a colon is missing",
  CommaExpected: "a comma is missing before this",
  CloseBraceExpected: "a closing } is missing",
  CloseBracketExpected: "a closing ] is missing",
  EndOfFileExpected: "there is more after the end",
  UnexpectedEndOfString: "a closing quote is missing",
  UnexpectedEndOfComment: "a comment is not closed",
  InvalidEscapeCharacter: "a backslash must be written as \\\\",
  InvalidSymbol: 'this is not JSON; text goes in straight "double quotes"',
};

/** A mistake at a place in a text. */
export class TextMistake extends Error {
  readonly range: [start: number, end: number];

  constructor(text: string, { offset, length }: { offset: number; length: number }, problem: string) {
    const lines = text.slice(0, offset).split("\n");
    super(`Line ${lines.length}, column ${(lines.at(-1)?.length ?? 0) + 1}: ${problem}.`);
    this.range = [offset, offset + length];
  }
}

/** Takes comments and trailing commas. Throws a {@link TextMistake}. */
export function treeOf(text: string): Node {
  const errors: ParseError[] = [];
  const tree = parseTree(text, errors, { allowTrailingComma: true });
  const [first] = errors;
  if (tree && !first) return tree;
  const problem = first && MISTAKES[printParseErrorCode(first.error)];
  throw new TextMistake(text, first ?? { offset: 0, length: 0 }, problem ?? "this is not JSON");
}

export const membersOf = (node: Node | undefined) =>
  node?.type === "object"
    ? (node.children ?? []).map(({ children: [key, value] = [] }) => [key?.value, value] as [string, Node])
    : [];

export function dataOf(node: Node, text: string): unknown {
  if (node.type === "array") return node.children?.map((item) => dataOf(item, text));
  if (node.type === "object")
    return Object.fromEntries(membersOf(node).map(([key, each]) => [key, dataOf(each, text)]));
  if (node.type !== "number" || Number.isSafeInteger(node.value)) return node.value;
  const source = text.slice(node.offset, node.offset + node.length);
  if (/^-?\d+$/.test(source)) return BigInt(source);
  if (Number.isFinite(node.value)) return node.value;
  throw new TextMistake(text, node, "this number is too large");
}

export const fromJson = (text: string): unknown => dataOf(treeOf(text), text);
