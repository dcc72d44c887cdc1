// The recipe of docs/search.md, on one thread.

import { AutoModelForSequenceClassification, AutoTokenizer, pipeline } from "@huggingface/transformers";

const options = { dtype: "fp32", session_options: { intraOpNumThreads: 1 } };
const RERANKER = "cross-encoder/ms-marco-MiniLM-L6-v2";

const extract = await pipeline("feature-extraction", "Xenova/all-MiniLM-L6-v2", options);
const tokenize = await AutoTokenizer.from_pretrained(RERANKER);
const judge = await AutoModelForSequenceClassification.from_pretrained(RERANKER, options);

export const embed = async (texts) => (await extract(texts, { pooling: "mean" })).tolist();

export async function rerank(query, texts) {
  const pairs = tokenize(
    texts.map(() => query),
    { text_pair: texts, padding: true, truncation: true },
  );
  return (await judge(pairs)).logits.data;
}
