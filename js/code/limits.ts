/** Those that an app can set. */
export interface Limits {
  timeoutMs: number;
  memoryBytes: number;
  maxCalls: number;
}

export const DEFAULT_LIMITS: Limits = { timeoutMs: 3000, memoryBytes: 32 << 20, maxCalls: 1000 };

// The rest are in characters.
export const MAX_CODE = 100 << 10;
export const MAX_RETURNED = 4 << 20;
/** Of all the calls of one script together, since the thread stores those of its writes. */
export const MAX_ARGUMENTS = 16 << 20;
/** Further lines are dropped, and the script goes on. */
export const MAX_LOGGED = 16 << 10;
export const MAX_MESSAGE = 2000;
