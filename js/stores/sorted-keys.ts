/** Keys are kept in blocks of at most this many, so that adding one does not move all that come after it. */
const BLOCK = 512;

/** The first place at which `isBefore` does not hold. */
function firstPlace<Item>(items: Item[], isBefore: (item: Item) => boolean): number {
  let [low, high] = [0, items.length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (isBefore(items[middle] as Item)) low = middle + 1;
    else high = middle;
  }
  return low;
}

export class SortedKeys {
  /** None is empty, unless it is the only one. */
  readonly #blocks: string[][] = [[]];

  /** Where `key` is, or would go: the block's place, the block, and the place in it. */
  #find(key: string): [number, string[], number] {
    const at = Math.max(0, firstPlace(this.#blocks, (block) => (block[0] ?? "") <= key) - 1);
    const block = this.#blocks[at] as string[];
    return [at, block, firstPlace(block, (other) => other < key)];
  }

  /** The key must be new. */
  add(key: string): void {
    const [at, block, place] = this.#find(key);
    block.splice(place, 0, key);
    if (block.length > BLOCK) this.#blocks.splice(at + 1, 0, block.splice(BLOCK / 2));
  }

  /** The key must be there. */
  delete(key: string): void {
    const [at, block, place] = this.#find(key);
    block.splice(place, 1);
    if (block.length === 0 && this.#blocks.length > 1) this.#blocks.splice(at, 1);
  }

  /** At most `limit` keys, from `first` up to but not including `end`. */
  range(first: string, end: string, limit: number): string[] {
    const keys: string[] = [];
    for (let [at, , place] = this.#find(first); at < this.#blocks.length; at++, place = 0) {
      for (const key of (this.#blocks[at] as string[]).slice(place)) {
        if (key >= end || keys.length >= limit) return keys;
        keys.push(key);
      }
    }
    return keys;
  }
}
