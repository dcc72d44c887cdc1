/** Plain JSON, the same in every runtime. See `docs/config.md`. */
export interface Config extends SharedSettings {
  mcpServers: Record<string, ServerConfig>;
  /** Named groups of tools: server prefixes, or globs over full names. */
  routing?: Record<string, string[]>;
  /** The model of any agent that names none. */
  model?: ModelConfig;
  graphs?: Record<string, GraphDeclaration>;
  /** The Worker's agent. */
  agent?: AgentSettings;
}

/** Given for all servers, or for one. */
export interface SharedSettings {
  timeouts?: { connectMs?: number; listMs?: number; callMs?: number; taskMs?: number };
  /** See `docs/limits.md`. */
  limits?: { replyBytes?: number; sharedReplyBytes?: number; nesting?: number; pages?: number; inputRounds?: number };
  /** Hold a stream open for change notifications. */
  listen?: boolean;
  /** Ask for log messages, which arrive as `log` events. */
  logLevel?: "debug" | "info" | "notice" | "warning" | "error" | "critical" | "alert" | "emergency";
  clientInfo?: { name: string; version: string };
}

export interface ServerConfig extends SharedSettings {
  url?: string;
  /** Sent to the URL's origin only. */
  headers?: Record<string, string>;
  /** Found by itself when left out. */
  type?: "http" | "sse" | "stdio";
  /** A program to start, in Node. */
  command?: string;
  args?: string[];
  env?: Record<string, string>;
  cwd?: string;
  disabled?: boolean;
  /** `connect` rejects if this server is down. */
  required?: boolean;
  /** Defaults to the server's key. */
  prefix?: string;
  /** Speak this revision and no other. */
  protocolVersion?: "2026-07-28" | "2025-11-25" | "2025-06-18" | "2025-03-26" | "2024-11-05";
  /** Globs over the server's own tool names. */
  allow?: string[];
  /** Wins over `allow`. */
  deny?: string[];
  approval?: Approval;
  /** `false` makes every tool count as a destructive write. */
  trustAnnotations?: boolean;
  /** By the server's own tool names. */
  tools?: Record<string, { timeoutMs?: number; approval?: Approval; repeatable?: boolean }>;
}

/** Which calls wait for a person. A tool with no annotations counts as destructive. */
export type Approval = "never" | "destructive" | "writes" | "always";

export interface ModelConfig {
  provider: "openai-compatible";
  /** What comes before `/chat/completions`. */
  baseUrl: string;
  model: string;
  apiKey?: string;
  headers?: Record<string, string>;
  /** The longest silence. Default: two minutes. */
  timeoutMs?: number;
  /** More members for the request's body, such as `temperature`. */
  parameters?: Record<string, unknown>;
}

export interface AgentSettings {
  system?: string;
  /** Limits the agent to one group of the config's `routing`. */
  route?: string;
  /** Default: `"destructive"`. A server's or a tool's own setting comes first. */
  approval?: Approval;
  /** Calls of the model in one run. Default: 25. */
  maxSteps?: number;
  /** The run stops when the model asks for the same calls more often than this in a row. Default: 3. */
  maxRepeats?: number;
  leaseMs?: number;
  /** Tool calls at once. */
  concurrency?: number;
}

/** A graph of tool calls that needs no code. See `docs/graphs.md`. */
export interface GraphDeclaration {
  state?: Record<string, "replace" | "append" | "sum" | "merge" | "messages">;
  nodes: Record<string, DeclaredNode>;
  /** `"START"` and `"END"` are the ends. A list on the left is a join. */
  edges: [from: string | string[], to: string][];
  maxSteps?: number;
  leaseMs?: number;
  concurrency?: number;
}

export interface DeclaredNode {
  tool: string;
  /** Strings may hold `{{key.path}}` references to the state. */
  arguments?: Record<string, unknown>;
  /** The key of the state that takes the result. */
  output?: string;
  retry?: { attempts?: number; delayMs?: number };
  timeoutMs?: number;
  onError?: string;
  optional?: boolean;
}
