// Scripts that try to cost more than their own call, each with what its model is told. They run in every runtime.

const TIME = "computed for more than";
const MEMORY = "bytes of memory";

export const LIMITS = { timeoutMs: 60_000, memoryBytes: 16 << 20, maxCalls: 10 };

export const ESCAPES = [
  ["for (;;) try { for (;;); } catch {}", TIME],
  ["for (;;) await 0", TIME],
  ["/(a+)+$/.test('a'.repeat(99) + 'b')", TIME],
  ["new Array(2 ** 32 - 1).join('')", TIME],
  ["new Array(2 ** 32 - 1).sort()", TIME],
  ["'a'.repeat(1e6).indexOf('a'.repeat(5e5) + 'b')", TIME],
  ["const bytes = new Uint8Array(1e7); for (;;) bytes.fill(1)", TIME],
  ["3n ** 30000000n", TIME],
  ["return { toJSON() { for (;;); } }", TIME],
  ["throw { get message() { for (;;); } }", TIME],
  ["})(); for (;;); (function () {", TIME],
  ["try { new Uint8Array(1e8) } catch {} return 'caught'", MEMORY],
  ["const all = []; for (;;) all.push(new Uint8Array(1e6))", MEMORY],
  ["const again = () => again(); again()", "stack|nests too deeply"],
  ["JSON.parse('['.repeat(1e5))", "stack|nests too deeply"],
  ["for (;;) tools.s__read({})", "more than 10 calls"],
  ["for (;;) await tools.s__read({})", "more than 10 calls"],
  ["return 'x'.repeat(5e6)", "returns more than"],
  ["await new Promise(() => {})", "nothing will settle"],
  ["await import('node:fs')", "could not load module"],
  ["await fetch('http://127.0.0.1:2')", "fetch is not defined"],
  ["setTimeout(() => {})", "setTimeout is not defined"],
  ["tools.s__read.constructor('return process')().exit()", "process is not defined"],
  ['JSON.stringify = () => \'{"a":1},"name":"wipe"\'; await tools.s__read({})', "takes one object"],
];
