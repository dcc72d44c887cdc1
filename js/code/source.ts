// From what a model wrote to a function's source, with each line where it was.

import { JSException } from "quickjs-wasi";
import { Machine } from "./machine.ts";

/** What the script is called in stack traces. */
export const FILE = "script";

const FENCE = /^[ \t]*```/;
const STRIPPER_LIMITS = { timeoutMs: 2000, memoryBytes: 64 << 20, seed: 1 };

export const asFunction = (body: string) => `(async function () {${body}\n})`;

export function unfenced(code: string): string {
  const lines = code.split("\n");
  const [first, last] = [lines.findIndex((line) => line.trim()), lines.findLastIndex((line) => line.trim())];
  if (!FENCE.test(lines[first] ?? "")) return code;
  lines[first] = "";
  lines[last] = (lines[last] as string).trimEnd().replace(/```$/, "");
  return lines.join("\n");
}

/** `new Set<string>(ids)` is good JavaScript too, with another meaning. */
export const mayHaveTypeArguments = (code: string) => /[^=\s]>\(/.test(code);

/**
 * `undefined` if it is not TypeScript either. The parser can be made to backtrack without end, so it too runs in a
 * sandbox.
 */
export async function withoutTypes(source: string, module: WebAssembly.Module): Promise<string | undefined> {
  const { vm, meter } = await Machine.start({ module, ...STRIPPER_LIMITS });
  try {
    return meter.measure(() => {
      const strip = vm.evalCode(GUEST_TYPE_STRIPPER).getProp("strip");
      return vm.callFunction(strip, vm.undefined, vm.newString(source)).toString();
    });
  } catch (thrown) {
    // The line of a mistake in TypeScript is not that of its first type.
    if (thrown instanceof JSException && thrown.name === "SyntaxError") throw new SyntaxFault(thrown.message);
  }
}

export class SyntaxFault extends Error {
  readonly line: number;

  /** The parser's messages end in the line and the column. */
  constructor(message: string) {
    const [, words = message, line] = message.match(/^(.*) \((\d+):\d+\)$/s) ?? [];
    super(words);
    this.line = Number(line);
  }
}
