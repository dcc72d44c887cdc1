// Generated from `src/host/mod.rs` by `npm run generate`.

/**
 * Its body reaches JavaScript beside the rest, which spares escaping it.
 */
export type RequestHead = { method: string; url: string; headers: Record<string, string>; mode: Mode };

export type Mode = "manual" | "follow" | "opaque";

export type Url = {
  /**
   * Without a fragment.
   */
  href: string;
  /**
   * Safe to show, unlike a path or query, which may hold a key.
   */
  origin: string;
  hasCredentials: boolean;
};

/**
 * What a schema says of a value.
 */
export type Verdict = "valid" | { invalid: string } | { unusable: string };

export type Command = { program: string; args: Array<string>; env: Record<string, string>; cwd?: string };

/**
 * Where the program runs, for configs that name folders.
 */
export type Folders = { current: string; home?: string; separator: string };

/**
 * What a script did in one go.
 */
export type ScriptAdvance = {
  calls: Array<ScriptCall>;
  /**
   * The lines that it logged.
   */
  logs: Array<string>;
  end?: ScriptEnd;
};

export type ScriptCall = {
  tool: string;
  /**
   * Meant to be JSON, but the script may have tampered with what writes that.
   */
  arguments: string;
};

export type ScriptEnd = { returned: string | null } | { failed: string };
