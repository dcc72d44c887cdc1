// Descriptions by which a model could not choose a tool.

import type { Tool } from "waypost";
import type { Finding } from "./finding.ts";

const FEWEST_WORDS = 3;
/** The share of their words that two descriptions have in common, from which they count as alike. */
const ALIKE = 0.85;
/** Bounds the work for one tool, so that the whole grows no faster than the list. */
const MAX_COMPARISONS = 64;
const FILLERS = new Set(["a", "an", "the", "this", "tool", "to", "of", "for"]);
/** In scripts that put no spaces between words, a character stands for one. */
const WORD =
  /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}]|[[\p{L}\p{M}\p{N}]--[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}]]+/gv;

const wordsOf = (text = "") =>
  new Set(
    text
      .replace(/(?<=\p{Ll})(?=\p{Lu})/gu, " ")
      .toLowerCase()
      .match(WORD),
  );

interface Described {
  tool: Tool;
  words: Set<string>;
}

function weakness({ tool, words }: Described): string | undefined {
  if (words.size === 0) return "has no description";
  const named = wordsOf(tool.originalName);
  const isKnown = (word: string) => FILLERS.has(word) || named.has(word) || named.has(word.replace(/s$/, ""));
  if ([...words].every(isKnown)) return "has a description that only repeats its name";
  if (words.size < FEWEST_WORDS) return "has a description of only a word or two";
}

function areAlike(one: Set<string>, other: Set<string>): boolean {
  if (Math.min(one.size, other.size) < ALIKE * Math.max(one.size, other.size)) return false;
  let shared = 0;
  for (const word of one) if (other.has(word)) shared++;
  return shared >= ALIKE * (one.size + other.size - shared);
}

/**
 * Two sets that are alike must share one of their few rarest words ("prefix filtering"), so a tool is compared only
 * with the first members of the groups that have such a word.
 */
function groupAlike(all: Described[]): Tool[][] {
  const counts = new Map<string, number>();
  for (const { words } of all) for (const word of words) counts.set(word, (counts.get(word) ?? 0) + 1);
  const byRarity = (one: string, other: string) =>
    (counts.get(one) ?? 0) - (counts.get(other) ?? 0) || (one < other ? -1 : 1);
  type Group = { words: Set<string>; tools: Tool[] };
  const [byWord, byText] = [new Map<string, Group[]>(), new Map<string, Group>()];
  for (const { tool, words } of all) {
    const sorted = [...words].sort(byRarity);
    const [text, rarest] = [sorted.join(" "), sorted.slice(0, words.size - Math.ceil(ALIKE * words.size) + 1)];
    const candidates = rarest.flatMap((word) => byWord.get(word)?.slice(-MAX_COMPARISONS) ?? []);
    const known =
      byText.get(text) ??
      [...new Set(candidates)].slice(0, MAX_COMPARISONS).find((group) => areAlike(words, group.words));
    const group = known ?? { words, tools: [] };
    group.tools.push(tool);
    byText.set(text, group);
    for (const word of known ? [] : rarest) byWord.get(word)?.push(group) ?? byWord.set(word, [group]);
  }
  return [...new Set(byText.values())].map(({ tools }) => tools).filter((tools) => tools.length > 1);
}

export function checkDescriptions(tools: Tool[]): Finding[] {
  const findings: Finding[] = [];
  const sound: Described[] = [];
  const where = "on the server or in the config's tools.<name>.description.";
  for (const tool of tools) {
    const described = { tool, words: wordsOf(tool.description) };
    const fault = weakness(described);
    const hint = `Say what it does and when to use it, ${where}`;
    if (!fault) sound.push(described);
    else
      findings.push({
        kind: "weak_description",
        severity: "warning",
        tools: [tool.name],
        message: `${tool.name} ${fault}`,
        hint,
      });
  }
  for (const group of groupAlike(sound)) {
    const names = group.map(({ name }) => name);
    const shown = names.length > 4 ? [...names.slice(0, 3), `${names.length - 3} more`] : names;
    const message = `${shown.slice(0, -1).join(", ")} and ${shown.at(-1)} are described in nearly the same words`;
    const hint = `Say what sets each apart, ${where} For copies of one server, set replicaOf.`;
    findings.push({ kind: "similar_descriptions", severity: "warning", tools: names, message, hint });
  }
  return findings;
}
