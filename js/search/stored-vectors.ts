// Tools' vectors in the store. Users have these on disk: see `docs/storage.md` before a change.

import { cosine, fromBase64, toBase64, type Vector } from "./vector.ts";

const VERSION = 1;

/** Stored vectors are of use only to the model that made them. What it makes of this text tells which that was. */
export const PROBE = "Find a tool by what it does";

/** A service does not give quite the same vector twice. */
const SAME_MODEL = 0.995;

export function writeVectors(probe: Vector, vectors: [text: string, Vector][]): string {
  const encoded = vectors.map(([text, vector]) => [text, toBase64(vector)]);
  return JSON.stringify({ version: VERSION, probe: toBase64(probe), vectors: encoded });
}

/** They can always be made again, so a record that is damaged, or is another model's, counts as empty. */
export function readVectors(stored: string, probe: Vector): Map<string, Vector> {
  try {
    const record: { version: number; probe: string; vectors: [string, string][] } = JSON.parse(stored);
    if (record.version !== VERSION || !(cosine(fromBase64(record.probe), probe) > SAME_MODEL)) return new Map();
    const vectors = record.vectors.map(([text, vector]) => [text, fromBase64(vector)] as const);
    return new Map(vectors.filter(([, { values }]) => values.length === probe.values.length));
  } catch {
    return new Map();
  }
}
