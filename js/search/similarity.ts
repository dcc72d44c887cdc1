// The app's embeddings, as the core uses them: see `src/hub/meaning.rs`.

import { PROBE, readVectors, writeVectors } from "./stored-vectors.ts";
import { cosine, quantized, type Vector } from "./vector.ts";

/** Gives one vector for each text. */
export type Embed = (texts: string[]) => ArrayLike<number>[] | Promise<ArrayLike<number>[]>;

/** Embedding services take no more than about a hundred texts at once. */
const BATCH = 96;
const MAX_KEPT = 20_000;
/** Of stored vectors whose tools are not listed now, such as those of a server that is down. */
const MAX_SPARE = 1000;

interface Comparison {
  query: string;
  texts: string[];
  hasStore: boolean;
  /** What the store has, once that has been asked for. */
  stored?: string;
}

async function vectorsOf(embed: Embed, texts: string[]): Promise<Vector[]> {
  const vectors: Vector[] = [];
  for (let start = 0; start < texts.length; start += BATCH) {
    const batch = texts.slice(start, start + BATCH);
    const { length } = batch;
    const given = await embed(batch);
    if (given?.length !== length) throw new Error("it must give one vector for each text");
    vectors.push(...Array.from(given, (vector) => quantized(vector)));
  }
  return vectors;
}

/**
 * The cosine of a query with each text. A text is embedded once.
 * @internal
 */
export function similarity(embed: Embed) {
  let kept = new Map<string, Vector>();

  return async ({ query, texts, hasStore, stored }: Comparison) => {
    if (kept.size > MAX_KEPT + texts.length) kept = new Map();
    const known = kept;
    const unknown = () => [...new Set(texts)].filter((text) => !known.has(text));
    if (hasStore && stored === undefined && unknown().length > 0) return { wantsStored: true };

    const asked = stored === undefined ? [query] : [query, PROBE];
    const [wanted, probe] = (await vectorsOf(embed, asked)) as [Vector, Vector?];
    const fromStore = stored && probe ? readVectors(stored, probe) : new Map<string, Vector>();
    for (const [text, vector] of fromStore) known.set(text, vector);
    const missing = unknown();
    for (const [index, vector] of (await vectorsOf(embed, missing)).entries())
      known.set(missing[index] as string, vector);

    const cosines = texts.map((text) => cosine(wanted, known.get(text) as Vector));
    if (cosines.some(Number.isNaN)) throw new Error("its vectors must all be of one length");
    if (!probe || texts.every((text) => fromStore.has(text))) return { cosines };
    // Only this user's texts go into this user's record.
    const own = [...new Set([...texts, ...fromStore.keys()])].slice(0, texts.length + MAX_SPARE);
    return {
      cosines,
      toStore: writeVectors(
        probe,
        own.map((text) => [text, known.get(text) as Vector]),
      ),
    };
  };
}
