// Filled in by scripts/bundle/cli.mjs.

declare const VERSION: string;
/** The files of examples/worker, by name. */
declare const WORKER_PROJECT: Record<string, string>;
