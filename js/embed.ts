/** Gives one vector for each text. */
export type Embed = (texts: string[]) => ArrayLike<number>[] | Promise<ArrayLike<number>[]>;

/** Embedding services take no more than about a hundred texts at once. */
const BATCH = 96;
const MAX_KEPT = 20_000;

function dot(a: Float32Array, b: Float32Array): number {
  let sum = 0;
  for (let index = 0; index < a.length; index++) sum += (a[index] as number) * (b[index] as number);
  return sum;
}

async function unitVectors(embed: Embed, texts: string[]): Promise<Float32Array[]> {
  const vectors = await embed(texts);
  if (vectors?.length !== texts.length) throw new Error("it must give one vector for each text");
  return Array.from(vectors, (given) => {
    const vector = Float32Array.from(given);
    const length = Math.sqrt(dot(vector, vector)) || 1;
    return vector.map((value) => value / length);
  });
}

/**
 * The cosine of a query with each text. A text is embedded once.
 * @internal
 */
export function similarity(embed: Embed) {
  let kept = new Map<string, Float32Array>();
  return async ({ query, texts }: { query: string; texts: string[] }) => {
    if (kept.size > MAX_KEPT + texts.length) kept = new Map();
    const known = kept;
    const missing = [...new Set(texts)].filter((text) => !known.has(text));
    for (let start = 0; start < missing.length; start += BATCH) {
      const batch = missing.slice(start, start + BATCH);
      for (const [index, vector] of (await unitVectors(embed, batch)).entries())
        known.set(batch[index] as string, vector);
    }
    const [wanted] = (await unitVectors(embed, [query])) as [Float32Array];
    const cosines = texts.map((text) => dot(wanted, known.get(text) as Float32Array));
    if (cosines.some(Number.isNaN)) throw new Error("its vectors must be numbers, and all of one length");
    return cosines;
  };
}
