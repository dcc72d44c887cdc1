// Why a script failed, in words for the model that is to mend it.

import { JSException } from "quickjs-wasi";
import { type Limits, MAX_MESSAGE } from "./limits.ts";
import { FILE, SyntaxFault } from "./source.ts";

const MAX_QUOTED = 200;
const FIRST_FRAME = new RegExp(`\\b${FILE}:(\\d+)`);

export const lineIn = (stack = "") => Number(stack.match(FIRST_FRAME)?.[1]);

/** `line` may be `NaN`. */
export function atLine(message: string, line: number, code: string): string {
  const words = message.slice(0, MAX_MESSAGE);
  const quoted = code.split("\n")[line - 1]?.trim().slice(0, MAX_QUOTED);
  return (quoted ? `${words}\nAt line ${line}: ${quoted}` : words).toWellFormed();
}

export const outOfTime = ({ timeoutMs }: Limits) =>
  `It computed for more than ${timeoutMs} ms. Look for an endless loop, and join data by a Map.`;

/** For what came out of the machine as an exception, since the script could not catch it. */
export function describeThrown(thrown: unknown, limits: Limits): { message: string; line: number } {
  if (thrown instanceof SyntaxFault) return { message: `SyntaxError: ${thrown.message}`, line: thrown.line };
  if (!(thrown instanceof JSException)) {
    const message = thrown instanceof RangeError ? "It nests too deeply." : "It broke its sandbox.";
    return { message, line: Number.NaN };
  }
  const isOutOfMemory = thrown.message === "out of memory";
  return {
    message: isOutOfMemory
      ? `It needs more than ${limits.memoryBytes} bytes of memory.`
      : `${thrown.name}: ${thrown.message}`,
    line: lineIn(thrown.stack),
  };
}
