/** Work that went wrong must not pass for work that was fast. */
export function check(what, found, expected) {
  if (found !== expected) throw new Error(`${what}: ${found}, where ${expected} was expected`);
}
