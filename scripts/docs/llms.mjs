// `llms.txt`, the manual's index for models: the README's opening, and its tables of pages as lists.

import { readFileSync } from "node:fs";
import { marked } from "marked";
import { at } from "../shell.mjs";

function linesOf(token) {
  if (token.type === "heading") return [`## ${token.text}`, ""];
  if (token.type === "table") return [...token.rows.map(([page, covers]) => `- ${page.text}: ${covers.text}`), ""];
  return [];
}

export function llmsText() {
  const tokens = marked.lexer(readFileSync(at("README.md"), "utf8"));
  const summary = tokens.find(({ type }) => type === "paragraph").text.replaceAll("\n", " ");
  const docs = tokens.slice(tokens.findIndex(({ type, text }) => type === "heading" && text === "Docs") + 1);
  return ["# Waypost", "", `> ${summary}`, "", ...docs.flatMap(linesOf)].join("\n");
}
