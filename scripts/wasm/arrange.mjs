// Renumbers a module so that it gzips smaller. What it does is unchanged.

import { join, list, number, Reader, readSections, rewrite, SECTION, sized, writeSections } from "./binary.mjs";
import { orderByLikeness } from "./order.mjs";

const I32 = 0x7f;
const FRAME_LOCAL = 8;
/** `global.get; i32.const; i32.sub; local.tee`, which makes a stack frame. Captures the local. */
const FRAME_SETUP = /\x23[^\x80-\xff]\x41[\x80-\xff]*[^\x80-\xff]\x6b\x22([^\x80-\xff])/;
/** Function indexes below 128 take one byte. */
const SHORT_INDEXES = 128;

/** Gives the frame pointer one index in all functions, so that their many uses of it are the same bytes. */
function alignLocals(body, parameters) {
  const reader = new Reader(body);
  const types = reader.list(() => Array(reader.number()).fill(reader.byte())).flat();
  const code = body.subarray(reader.at);
  const locals = types.map((type, at) => ({ type, was: parameters + at }));
  const frame = code.toString("latin1").match(FRAME_SETUP)?.[1].charCodeAt(0);
  const frameAt = locals.findIndex(({ was }) => was === frame);
  if (frameAt > 0) locals.unshift(...locals.splice(frameAt, 1));
  while (types.length > 0 && parameters + locals.length - types.length < FRAME_LOCAL) locals.unshift({ type: I32 });

  const moved = new Map(locals.map(({ was }, at) => [was, parameters + at]));
  const runs = [];
  for (const { type } of locals) {
    if (runs.at(-1)?.type === type) runs.at(-1).count++;
    else runs.push({ type, count: 1 });
  }
  return {
    locals: list(runs.map(({ type, count }) => [...number(count), type])),
    // Alignment is only a hint, which engines ignore.
    code: rewrite(code, { local: (index) => moved.get(index) ?? index, alignment: () => 0 }),
  };
}

function mostCalled(codes, imported) {
  const calls = Array(imported + codes.length).fill(0);
  for (const code of codes) rewrite(code, { function: (index) => calls[index]++ });
  const byCalls = [...codes.keys()].sort((a, b) => calls[imported + b] - calls[imported + a]);
  return byCalls.slice(0, Math.max(0, SHORT_INDEXES - imported));
}

/** `rename` is given the name of each import and export. All imports must be functions. */
export function arrange(wasm, rename) {
  const sections = readSections(wasm);
  const read = (id, item) => new Reader(sections.get(id)).list(item);
  const name = (reader) => sized(Buffer.from(rename(reader.take().toString())));

  const imports = read(SECTION.import, (r) => join([sized(r.take()), name(r), [r.byte()], number(r.number())]));
  const parameters = read(SECTION.type, (r) => [r.byte(), r.take(), r.take()][1].length);
  const types = read(SECTION.function, (r) => r.number());
  const functions = read(SECTION.code, (r) => r.take()).map((body, at) => alignLocals(body, parameters[types[at]]));
  const codes = functions.map(({ code }) => code);
  const order = orderByLikeness(codes, mostCalled(codes, imports.length));
  const places = new Map(order.map((was, at) => [imports.length + was, imports.length + at]));
  const moved = (index) => places.get(index) ?? index;

  const exports = read(SECTION.export, (r) => {
    const [named, kind, index] = [name(r), r.byte(), r.number()];
    return join([named, [kind], number(kind === 0 ? moved(index) : index)]);
  });
  const elements = read(SECTION.element, (r) => {
    const start = r.at;
    // What the linker writes before the functions ends in `end`, and then in their kind if the table is named.
    const namesTable = r.byte() === 2;
    r.at = r.bytes.indexOf(0x0b, start) + (namesTable ? 2 : 1);
    return join([r.bytes.subarray(start, r.at), list(r.list(() => number(moved(r.number()))))]);
  });
  const bodies = order.map((at) => sized(join([functions[at].locals, rewrite(codes[at], { function: moved })])));

  sections.set(SECTION.import, list(imports));
  sections.set(SECTION.function, list(order.map((at) => number(types[at]))));
  sections.set(SECTION.export, list(exports));
  sections.set(SECTION.element, list(elements));
  sections.set(SECTION.code, list(bodies));
  const arranged = writeSections(sections);
  // Throws if a compiler has come to use an instruction or a section that is not known here.
  new WebAssembly.Module(arranged);
  return arranged;
}
