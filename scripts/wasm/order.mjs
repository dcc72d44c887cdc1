// gzip looks back only 32 KB, so a function compresses best soon after those that resemble it.

const GRAM = 5;
/** A run of bytes that is in more functions than this is nearby wherever a function goes. */
const COMMON = 200;
const REACH = 20_000;

function gramsOf(code) {
  const grams = new Set();
  for (let at = 0; at + GRAM <= code.length; at++) grams.add(code.readUIntLE(at, GRAM));
  return grams;
}

/** Indexes into `codes`: those of `first`, and then always the one that has most in common with what came lately. */
export function orderByLikeness(codes, first) {
  const grams = codes.map(gramsOf);
  const holders = new Map();
  grams.forEach((own, index) => {
    for (const gram of own) holders.get(gram)?.push(index) ?? holders.set(gram, [index]);
  });
  const [order, left, likeness] = [[], new Set(codes.keys()), new Float64Array(codes.length)];
  const score = (index) => likeness[index] / (grams[index].size + 40);
  while (left.size > 0) {
    const next = first[order.length] ?? left.values().reduce((a, b) => (score(b) > score(a) ? b : a));
    order.push(next);
    left.delete(next);
    const fading = Math.exp(-codes[next].length / REACH);
    for (const index of left) likeness[index] *= fading;
    for (const gram of grams[next]) {
      const others = holders.get(gram);
      if (others.length <= COMMON) for (const index of others) likeness[index] += 1 / others.length;
    }
  }
  return order;
}
