// Markdown as Preact nodes. No string becomes HTML: tags stay text, and an image becomes a link to it.

import { decodeHTMLStrict } from "entities/decode";
import { getDefaults, Lexer, type MarkedToken, type Token, type Tokens } from "marked";
import { type ComponentChildren, h } from "preact";
import { useMemo } from "preact/hooks";
import { attempt } from "../lib/attempt.ts";
import { Link } from "./basics.tsx";
import { Code } from "./code.tsx";

/** Longer text is shown as it is. */
const MAX_CHARACTERS = 50_000;
const MAX_MARKS = 400;

/** Pairing up marks of emphasis takes quadratic time, so a paragraph with a great many stays plain. */
class BoundedLexer extends Lexer {
  override inlineTokens(text: string, tokens: Token[] = []): Token[] {
    if (text.split(/[*_~]/).length <= MAX_MARKS) return super.inlineTokens(text, tokens);
    tokens.push({ type: "text", raw: text, text });
    return tokens;
  }
}

const tokensOf = (text: string) => new BoundedLexer({ ...getDefaults(), breaks: true }).lex(text);

const nodes = (tokens: Token[] = []): ComponentChildren => tokens.map((token) => node(token as MarkedToken));

const row = (cells: Tokens.TableCell[]) =>
  h(
    "tr",
    null,
    cells.map(({ header, align, tokens }) => h(header ? "th" : "td", { style: { textAlign: align } }, nodes(tokens))),
  );

function node(token: MarkedToken): ComponentChildren {
  switch (token.type) {
    case "text":
      if (token.tokens) return nodes(token.tokens);
      // From its source, since the lexer has resolved numeric references already, and `&#38;lt;` is no `<`.
      return decodeHTMLStrict(token.raw);
    case "escape":
      return token.text;
    case "paragraph":
      return <p>{nodes(token.tokens)}</p>;
    case "heading":
      // Kept out of the page's own outline.
      return <p class={`heading level-${token.depth}`}>{nodes(token.tokens)}</p>;
    case "strong":
    case "em":
    case "del":
    case "blockquote":
      return h(token.type, null, nodes(token.tokens));
    case "br":
    case "hr":
      return h(token.type, null);
    case "codespan":
      return <code>{token.text}</code>;
    case "code":
      return <Code text={token.text} isJson={token.lang === "json"} />;
    case "list":
      return token.ordered ? <ol start={Number(token.start)}>{nodes(token.items)}</ol> : <ul>{nodes(token.items)}</ul>;
    case "list_item":
      return <li>{nodes(token.tokens)}</li>;
    case "checkbox":
      return token.checked ? "☑ " : "☐ ";
    case "link":
      return <Link href={token.href}>{nodes(token.tokens)}</Link>;
    case "image":
      return <Link href={token.href}>Image: {token.text || token.href}</Link>;
    case "table":
      return (
        // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, which must work by keyboard.
        <table tabIndex={0}>
          <thead>{row(token.header)}</thead>
          <tbody>{token.rows.map(row)}</tbody>
        </table>
      );
    case "html":
      return token.block ? <p>{token.raw}</p> : token.raw;
    default:
      return null;
  }
}

export function Markdown({ text }: { text: string }) {
  return useMemo(() => {
    const content = text.length <= MAX_CHARACTERS && attempt(() => nodes(tokensOf(text))).value;
    return content ? <div class="markdown">{content}</div> : <Code text={text} />;
  }, [text]);
}
