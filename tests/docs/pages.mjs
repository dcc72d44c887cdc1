import { globSync, readFileSync } from "node:fs";
import { marked } from "marked";
import { file } from "../support/programs.mjs";

export const PAGES = globSync(["*.md", "docs/**/*.md", "examples/*/*.md"], { cwd: file("") }).sort();

/** The reference's blocks are the package's own declarations. */
const WRITTEN = PAGES.filter((page) => !page.startsWith("docs/reference/"));

/** The file that a block of the tutorial names in its first line. */
export const fileNamedBy = (text) => text.match(/^\/\/ (\w+\.[jt]sx?)\n/)?.[1];

/** All of a page's Markdown tokens of the given types, however deep they lie. */
export function tokensOf(page, ...types) {
  const found = [];
  marked.walkTokens(marked.lexer(readFileSync(file(page), "utf8")), (token) => {
    if (types.includes(token.type)) found.push(token);
  });
  return found;
}

/** The code blocks in the given languages, each `named` for its page and its place among them. */
export const blocksIn = (...languages) =>
  WRITTEN.flatMap((page) =>
    tokensOf(page, "code")
      .filter(({ lang }) => languages.includes(lang))
      .map(({ lang, text }, index) => ({ page, lang, text, named: `${page.replaceAll("/", "-")}-${index + 1}` })),
  );
