// All that is printed passes through here, and so is made safe. Results go to `out`, and all else to `err`.

import { styleText } from "node:util";
import { oneLine, printable, toJson } from "./text.ts";

type Style = "bold" | "dim" | "red" | "green" | "yellow" | "cyan";
export type Part = string | { style: Style; text: string };

const styled = (style: Style) => (text: string) => ({ style, text });
export const bold = styled("bold");
export const dim = styled("dim");
export const red = styled("red");
export const green = styled("green");
export const yellow = styled("yellow");
export const cyan = styled("cyan");

/** The channel that has begun a line and not ended it. */
let unfinished: Channel | undefined;
let showsStatus = false;

class Channel {
  readonly #stream: NodeJS.WriteStream;

  constructor(stream: NodeJS.WriteStream) {
    this.#stream = stream;
  }

  /** Unbounded where there is no terminal. */
  get width(): number {
    return this.#stream.isTTY ? Math.max(this.#stream.columns || 80, 40) : Number.POSITIVE_INFINITY;
  }

  render(parts: Part[]): string {
    const stream = this.#stream;
    const show = (part: Part) =>
      typeof part === "string" ? printable(part) : part.text && styleText(part.style, printable(part.text), { stream });
    return parts.map(show).join("");
  }

  /** Goes on with the line. */
  write(part: Part): void {
    const text = typeof part === "string" ? part : part.text;
    if (unfinished === this) this.#stream.write(this.render([part]));
    else if (text) this.#begin(this.render([part]));
    if (text) unfinished = text.endsWith("\n") ? undefined : this;
  }

  line(...parts: Part[]): void {
    this.#begin(`${this.render(parts)}\n`);
  }

  json(value: unknown, indent?: number): void {
    this.#begin(`${toJson(value, indent)}\n`);
  }

  #begin(text: string): void {
    endLine();
    this.#stream.write(text);
  }

  /** For {@link endLine}. */
  break(): void {
    this.#stream.write("\n");
  }

  /** Resolves once all has been handed to the system, or cannot be. */
  flushed(): Promise<unknown> {
    return new Promise((resolve) => this.#stream.write("", resolve));
  }
}

export const out = new Channel(process.stdout);
export const err = new Channel(process.stderr);

/** Leaves the cursor at the start of an empty line. */
export function endLine(): void {
  if (showsStatus) {
    process.stderr.cursorTo(0);
    process.stderr.clearLine(0);
  }
  unfinished?.break();
  [unfinished, showsStatus] = [undefined, false];
}

/** Says what is being waited for, on a terminal only, until anything else is printed. */
export function status(text: string): void {
  // A program that reads our output may be printing on the same terminal.
  if (!process.stderr.isTTY || !process.stdout.isTTY || process.env.TERM === "dumb") return;
  endLine();
  // Half the width, since a character may take two columns, and a line that wraps cannot be taken back.
  process.stderr.write(err.render([dim(oneLine(printable(text), err.width >> 1))]));
  showsStatus = true;
}
