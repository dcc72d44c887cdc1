/** Gives one score for each text: the higher, the better it fits the query. */
export type Rerank = (query: string, texts: string[]) => ArrayLike<number> | Promise<ArrayLike<number>>;

/** @internal */
export function relevance(rerank: Rerank) {
  return async ({ query, texts }: { query: string; texts: string[] }) => {
    const { length } = texts;
    const scores = Array.from((await rerank(query, texts)) ?? []);
    if (scores.length === length && scores.every(Number.isFinite)) return scores;
    throw new Error("it must give one number for each text");
  };
}
