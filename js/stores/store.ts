/**
 * Where threads are kept: three methods over strings, so that it fits any database. Keys are ASCII, and no value is
 * over 1 MB. Check one of your own with `storeContract` from `waypost/testing`.
 */
export interface Store {
  get(key: string): Promise<string | undefined>;
  /** In byte order of the keys, strictly after `after`; with no `limit`, all of them. */
  list(prefix: string, page?: { after?: string; limit?: number }): Promise<[key: string, value: string][]>;
  /**
   * All or nothing. False, with nothing written, if a key in `expect` holds another value (`null`: absent).
   * Deletes come after puts.
   */
  commit(change: { expect?: [string, string | null][]; put?: [string, string][]; delete?: string[] }): Promise<boolean>;
}

/** The keys of a page are those from `first` and below `end`. */
export function keyRange(prefix: string, after: string | undefined): { first: string; end: string } {
  // U+0001 rather than NUL, which SQLite's text does not hold well; keys are printable.
  return { first: after !== undefined && after >= prefix ? `${after}\u0001` : prefix, end: `${prefix}\u0080` };
}
