import { reading, wrongType } from "./mistake.ts";
import { checkPayload } from "./plain.ts";

/** For `acceptTools`. JSON would drop a `null` or a function, and no list at all accepts everything. */
export function checkChanges(changes: unknown): void {
  reading("changes", () => {
    if (changes !== undefined && !Array.isArray(changes)) throw wrongType("changes", "a list", changes);
    checkPayload(changes, "changes");
  });
}
