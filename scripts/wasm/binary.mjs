// Just enough of the wasm binary format to move functions and locals about.

export const SECTION = { type: 1, import: 2, function: 3, export: 7, element: 9, code: 10 };

export class Reader {
  at = 0;

  constructor(bytes) {
    this.bytes = bytes;
  }

  get isDone() {
    return this.at >= this.bytes.length;
  }

  byte() {
    return this.bytes[this.at++];
  }

  /** Also steps over a signed number, whose value it gets wrong. */
  number() {
    let value = 0;
    for (let scale = 1; ; scale *= 128) {
      const byte = this.byte();
      value += (byte & 127) * scale;
      if (byte < 128) return value;
    }
  }

  take(length = this.number()) {
    this.at += length;
    return this.bytes.subarray(this.at - length, this.at);
  }

  list(item) {
    return Array.from({ length: this.number() }, () => item(this));
  }
}

export const number = (value) => (value < 128 ? [value] : [(value & 127) | 128, ...number(value >>> 7)]);
export const join = (parts) => Buffer.concat(parts.map((part) => Uint8Array.from(part)));
export const sized = (bytes) => join([number(bytes.length), bytes]);
export const list = (items) => join([number(items.length), ...items]);

/** The module's sections by id, in order. Custom sections are dropped. */
export function readSections(wasm) {
  const [reader, sections] = [new Reader(wasm.subarray(8)), new Map()];
  while (!reader.isDone) sections.set(reader.byte(), reader.take());
  sections.delete(0);
  return sections;
}

export const writeSections = (sections) =>
  join([[0, 97, 115, 109, 1, 0, 0, 0], ...[...sections].flatMap(([id, body]) => [[id], sized(body)])]);

/** What follows each opcode: a number, a local, a function, an alignment, or that many bytes. */
const OPERANDS = [
  [0x02, 0x04, ["number"]],
  [0x0c, 0x0d, ["number"]],
  [0x10, 0x10, ["function"]],
  [0x11, 0x11, ["number", "number"]],
  [0x1c, 0x1c, [2]],
  [0x20, 0x22, ["local"]],
  [0x23, 0x26, ["number"]],
  [0x28, 0x3e, ["alignment", "number"]],
  [0x3f, 0x42, ["number"]],
  [0x43, 0x43, [4]],
  [0x44, 0x44, [8]],
  [0xd0, 0xd0, [1]],
  [0xd2, 0xd2, ["function"]],
  [0xfc0a, 0xfc0a, [2]],
  [0xfc0b, 0xfc0b, [1]],
  [0xfc0f, 0xfc11, ["number"]],
  [0xfd00, 0xfd0b, ["alignment", "number"]],
  [0xfd0c, 0xfd0d, [16]],
  [0xfd15, 0xfd22, [1]],
  [0xfd54, 0xfd5b, ["alignment", "number", 1]],
  [0xfd5c, 0xfd5d, ["alignment", "number"]],
];

/** Copies instructions, passing each operand of a kind that `changes` names through it. */
export function rewrite(code, changes) {
  const [reader, written] = [new Reader(code), []];
  let copied = 0;
  while (!reader.isDone) {
    let opcode = reader.byte();
    if (opcode >= 0xfc) opcode = opcode * 256 + reader.number();
    const isBranchTable = opcode === 0x0e;
    const operands = isBranchTable
      ? Array(reader.number() + 1).fill("number")
      : (OPERANDS.find(([first, last]) => first <= opcode && opcode <= last)?.[2] ?? []);
    for (const kind of operands) {
      const start = reader.at;
      const value = typeof kind === "number" ? reader.take(kind) : reader.number();
      if (!changes[kind]) continue;
      written.push(code.subarray(copied, start), number(changes[kind](value)));
      copied = reader.at;
    }
  }
  return join([...written, code.subarray(copied)]);
}
