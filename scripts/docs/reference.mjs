// The API reference: a page for each entry of the package, from the declarations that it ships.
// TypeDoc does not run on TypeScript 7, so this asks the compiler itself.

import { readFileSync } from "node:fs";
import { SyntaxKind } from "typescript/ast";
import { API, ModuleKind, SymbolFlags } from "typescript/sync";
import { at } from "../shell.mjs";

export const REFERENCE = "docs/reference";

const COMPILER_OPTIONS = { module: ModuleKind.NodeNext, skipLibCheck: true, types: [] };
const TYPES = at("dist/types/");

function entries() {
  const { exports } = JSON.parse(readFileSync(at("package.json"), "utf8"));
  const typed = Object.entries(exports).filter(([, { types }]) => types);
  return typed.map(([path, { types }]) => ({
    name: `waypost${path.slice(1)}`,
    page: `${path.slice(2) || "waypost"}.md`,
    file: at(types),
  }));
}

/** The whole statement with its comment. A constant's own node is only its name and its type. */
function textOf(node) {
  const statement = node.kind === SyntaxKind.VariableDeclaration ? node.parent.parent : node;
  const text = statement.getSourceFile().text.slice(statement.pos, statement.end);
  return text
    .replace(/^(export )?(declare )?/gm, "")
    .replace(/import\("\.[^"]+"\)\./g, "")
    .trim();
}

/** The package's own top-level declarations of a symbol. */
function declarationsOf(symbol, checker) {
  const target = symbol.flags & SymbolFlags.Alias ? checker.getAliasedSymbol(symbol) : symbol;
  const nodes = target.declarations.map((handle) => handle.resolve());
  const isTopLevel = (node) => node.kind === SyntaxKind.VariableDeclaration || node.parent === node.getSourceFile();
  return {
    name: target.name,
    isValue: Boolean(target.flags & SymbolFlags.Value),
    nodes: nodes.filter((node) => node.getSourceFile().fileName.startsWith(TYPES) && isTopLevel(node)),
  };
}

/** What a declaration names, such as the type of its options. */
function mentionedIn(node, checker) {
  const found = [];
  function visit(child) {
    const symbol = child.kind === SyntaxKind.Identifier && checker.getSymbolAtLocation(child);
    if (symbol) found.push(declarationsOf(symbol, checker));
    child.forEachChild(visit);
  }
  visit(node);
  return found.filter(({ nodes }) => nodes.length > 0);
}

const keyOf = ({ name, nodes }) => `${nodes[0]?.getSourceFile().fileName} ${name}`;

function section(title, items) {
  const sorted = items.toSorted((a, b) => a.name.localeCompare(b.name, "en"));
  const blocks = sorted.map(({ name, nodes }) => `### ${name}\n\n\`\`\`ts\n${nodes.map(textOf).join("\n")}\n\`\`\`\n`);
  return items.length > 0 ? [`## ${title}\n`, ...blocks] : [];
}

/** `pageOf` says where each declaration has been shown, so that none is shown twice. */
function pageFor(entry, exported, pageOf, checker) {
  const own = exported.filter((item) => pageOf.get(keyOf(item)) === entry.page);
  const all = [...own];
  for (const { nodes } of all) {
    for (const item of nodes.flatMap((node) => mentionedIn(node, checker))) {
      if (pageOf.has(keyOf(item))) continue;
      pageOf.set(keyOf(item), entry.page);
      all.push(item);
    }
  }
  const links = exported
    .filter((item) => item.isValue && !own.includes(item))
    .map((item) => `[\`${item.name}\`](${pageOf.get(keyOf(item))}#${item.name.toLowerCase()})`);
  const [values, types] = [own.filter(({ isValue }) => isValue), own.filter(({ isValue }) => !isValue)];
  return [
    `# ${entry.name}\n`,
    ...(links.length > 0 ? [`It shares these with other entries: ${links.sort().join(", ")}.\n`] : []),
    ...section("Functions, classes and constants", values),
    ...section("Types", types),
    ...section("Not exported, but named above", all.slice(own.length)),
  ].join("\n");
}

function indexOf(all) {
  const about =
    "`npm run generate` writes these pages from the package's types. Each type is on the first page that needs it.";
  return ["# API reference", "", about, "", ...all.map(({ name, page }) => `- [\`${name}\`](${page})`), ""].join("\n");
}

export function referencePages() {
  const [all, api] = [entries(), new API({ cwd: at("") })];
  try {
    const files = all.map(({ file }) => file);
    const program = api.createProgram(files, COMPILER_OPTIONS);
    const { checker } = program.getProject();
    const pageOf = new Map();
    const exported = all.map(({ file, page }) => {
      const symbols = checker.getExportsOfModule(checker.getSymbolAtLocation(program.getSourceFile(file)));
      const items = symbols.map((symbol) => ({ ...declarationsOf(symbol, checker), name: symbol.name }));
      for (const item of items) if (!pageOf.has(keyOf(item))) pageOf.set(keyOf(item), page);
      return items;
    });
    const pages = all.map((entry, index) => [entry.page, pageFor(entry, exported[index], pageOf, checker)]);
    return Object.fromEntries(
      [["README.md", indexOf(all)], ...pages].map(([page, text]) => [`${REFERENCE}/${page}`, text]),
    );
  } finally {
    api.close();
  }
}
