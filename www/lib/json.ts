// JSON as a person types it: with comments, and with each mistake traced to its line.

import { createScanner, type Node, type ParseError, parseTree, printParseErrorCode } from "jsonc-parser";
import { parse, stringify } from "waypost/json";
import { positionOf } from "../../js/common/text.ts";

export type JsonObject = Record<string, unknown>;

/** A float holds this many. A longer decimal is kept as it was written. */
const EXACT_DIGITS = 15;
const withSource = JSON as typeof JSON & { rawJSON(text: string): unknown; isRawJSON(value: unknown): boolean };

export const isNumber = (value: unknown) => ["number", "bigint"].includes(typeof value) || withSource.isRawJSON(value);

export const isJsonObject = (value: unknown): value is JsonObject =>
  typeof value === "object" && value !== null && Object.getPrototypeOf(value) === Object.prototype;

/** For showing: indented by default, and empty for a value that is left out. */
export const toJson = (value: unknown, indent = 2): string => (value === undefined ? "" : stringify(value, indent));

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
    const { line, column } = positionOf(text, offset);
    super(`Line ${line}, column ${column}: ${problem}.`);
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
  if (node.type !== "number") return node.value;
  const written = text.slice(node.offset, node.offset + node.length);
  const number = parse(written);
  if (typeof number === "bigint" || (Number.isSafeInteger(number) && !written.includes("."))) return number;
  if (!Number.isFinite(number)) throw new TextMistake(text, node, "this number is too large");
  return written.replace(/\D/g, "").length > EXACT_DIGITS ? withSource.rawJSON(written) : number;
}

export const fromJson = (text: string): unknown => dataOf(treeOf(text), text);

/** Deeper levels are not indented further, or a few kilobytes of brackets would become megabytes. */
const MAX_INDENT = 40;

/** Changes only the white space of valid JSON, so each number, key and escape stays as it was written. */
export function indented(json: string): string {
  const scanner = createScanner(json, true);
  let [out, depth, last] = ["", 0, ""];
  for (scanner.scan(); scanner.getTokenLength() > 0; scanner.scan()) {
    const token = json.slice(scanner.getTokenOffset(), scanner.getPosition());
    const [wasOpened, closes] = [last === "{" || last === "[", token === "}" || token === "]"];
    depth += Number(wasOpened) - Number(closes);
    if (last === "," || wasOpened !== closes) out += `\n${"  ".repeat(Math.min(depth, MAX_INDENT))}`;
    out += token === ":" ? ": " : token;
    last = token;
  }
  return out;
}
