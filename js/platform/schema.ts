import { validate as check, dereference, type Schema, type SchemaDraft } from "@cfworker/json-schema";
import { messageOf } from "./errors.ts";

const MAX_PREPARED = 200;
/** The validator has no bound of its own, and a few references can describe an exponential walk. */
const REFERENCES_PER_BYTE = 4;
const MIN_REFERENCES = 20_000;
/** A repeated group with a repeat or a choice inside can take exponential time to match. */
const RISKY_PATTERN = /[*+}|?].*\)([*+]|\{\d*,|\{\d\d)/;

interface Prepared {
  schema: Schema;
  draft: SchemaDraft;
  lookup: Record<string, Schema | boolean>;
}

const prepared = new Map<string, Prepared>();

function prepare(text: string): Prepared {
  const schema: Schema = JSON.parse(text);
  const lookup = dereference(schema);
  for (const part of Object.values(lookup)) {
    if (typeof part !== "object") continue;
    // A format is an annotation, and this validator would refuse values over it.
    delete part.format;
    for (const pattern of [part.pattern ?? "", ...Object.keys(part.patternProperties ?? {})]) {
      if (pattern.length > 1000 || RISKY_PATTERN.test(pattern)) throw new Error("a pattern could be too slow");
    }
  }
  const dialect = String(schema.$schema);
  const draft = /draft-04/.test(dialect)
    ? "4"
    : /draft-0[67]/.test(dialect)
      ? "7"
      : /2019-09/.test(dialect)
        ? "2019-09"
        : "2020-12";
  if (prepared.size >= MAX_PREPARED) prepared.clear();
  prepared.set(text, { schema, draft, lookup });
  return { schema, draft, lookup };
}

/** Nothing if the value is valid; else JSON with either `invalid` or `unusable`. */
export function validate(schemaText: string, valueText: string): string | undefined {
  try {
    const { schema, draft, lookup } = prepared.get(schemaText) ?? prepare(schemaText);
    let budget = MIN_REFERENCES + valueText.length * REFERENCES_PER_BYTE;
    const metered = new Proxy(lookup, {
      get(target, uri: string) {
        if (budget-- === 0) throw new Error("its references take too long to follow");
        return target[uri];
      },
    });
    const { errors } = check(JSON.parse(valueText), schema, draft, metered);
    if (errors.length === 0) return;
    // The first errors only say that a part failed; the most specific comes at the deepest place.
    const deepest = errors.reduce((a, b) => (b.instanceLocation.length > a.instanceLocation.length ? b : a));
    return JSON.stringify({ invalid: `at ${deepest.instanceLocation}: ${deepest.error}` });
  } catch (thrown) {
    return JSON.stringify({ unusable: messageOf(thrown).split("\n")[0] });
  }
}
