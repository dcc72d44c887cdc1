import type { Kind } from "./kinds.ts";
import { reading, wrongType } from "./mistake.ts";
import { isRecord } from "./plain.ts";
import { checkUnknownKey, type Misplaced } from "./unknown-keys.ts";

export type Kinds<Options> = { [Key in keyof Options]-?: Kind };

/**
 * Makes the function that reads one kind of options. That gives a checked copy with only the known options that are
 * set, and reads each once, so nothing that the app does to its object later can reach the core.
 */
export function optionsReader<Options extends object>(kinds: Kinds<Options>, misplaced?: Misplaced[]) {
  const known = Object.entries<Kind>(kinds);
  // Those that begin with "~" are the package's own.
  const keys = Object.keys(kinds).filter((key) => !key.startsWith("~"));

  function notOptions(given: unknown) {
    const hint = `Pass { ${keys.join(", ")} }, or those of them that you need.`;
    return wrongType("the options", `an object such as { ${keys[0]} }`, given, hint);
  }

  function read(given: unknown): Options {
    if (typeof given !== "object" || given === null) throw notOptions(given);
    const members = given as Record<string, unknown>;
    const options: Record<string, unknown> = {};
    for (const [key, kind] of known) {
      const value = members[key];
      if (value == null) continue;
      kind(value, key);
      options[key] = value;
    }
    // A `Request` will do, for its `signal`. A list, a `Map` or a promise has nothing to give.
    if (!isRecord(members) && Object.keys(options).length === 0) throw notOptions(given);
    for (const key of Object.keys(members)) {
      if (Object.hasOwn(kinds, key) || members[key] == null) continue;
      const unset = keys.filter((option) => !(option in options));
      checkUnknownKey(key, unset, misplaced);
    }
    return options as Options;
  }

  return (given: unknown): Options =>
    given === undefined ? ({} as Options) : reading("the options", () => read(given));
}
