// MCP's own shapes. Payloads pass through untouched, so each may have more members than are named here.

interface Open {
  [member: string]: unknown;
}

export interface Tool extends Open {
  /** `<prefix>__<originalName>`, fit for any model API. */
  name: string;
  server: string;
  originalName: string;
  /** False while its server, and every replica, is down or has an open breaker. */
  available: boolean;
  title?: string;
  description?: string;
  inputSchema: Open;
  outputSchema?: Open;
  annotations?: {
    readOnlyHint?: boolean;
    destructiveHint?: boolean;
    idempotentHint?: boolean;
    openWorldHint?: boolean;
  };
}

export interface ResourceContents extends Open {
  uri: string;
  mimeType?: string;
  text?: string;
  /** Base64. */
  blob?: string;
}

export type ContentBlock = Open &
  (
    | { type: "text"; text: string }
    | { type: "image" | "audio"; data: string; mimeType: string }
    | { type: "resource"; resource: ResourceContents }
    | { type: "resource_link"; uri: string; name: string }
  );

export interface ToolResult extends Open {
  content: ContentBlock[];
  structuredContent?: unknown;
  /** The tool ran and reports a failure. Failures of the protocol reject instead. */
  isError?: boolean;
}

interface Listed extends Open {
  server: string;
  name: string;
  title?: string;
  description?: string;
}

export interface Resource extends Listed {
  uri: string;
  mimeType?: string;
}

export interface ResourceTemplate extends Listed {
  uriTemplate: string;
  mimeType?: string;
}

export interface Prompt extends Listed {
  arguments?: { name: string; description?: string; required?: boolean }[];
}

export interface PromptResult extends Open {
  description?: string;
  messages: { role: "user" | "assistant"; content: ContentBlock }[];
}

export interface CompletionRequest {
  ref: { type: "ref/prompt"; name: string } | { type: "ref/resource"; uri: string };
  argument: { name: string; value: string };
  context?: { arguments?: Record<string, string> };
}

export interface Completion {
  values: string[];
  total?: number;
  hasMore?: boolean;
}

export interface Progress {
  progress: number;
  total?: number;
  message?: string;
}

export type ElicitRequest = Open & { message: string } & (
    | { mode?: "form"; requestedSchema: Open }
    | { mode: "url"; url: string }
  );

export interface ElicitResult {
  action: "accept" | "decline" | "cancel";
  /** Fields that are left out take the defaults of the form's schema. */
  content?: Record<string, string | number | boolean | string[]>;
}

export interface SampleRequest extends Open {
  messages: { role: "user" | "assistant"; content: ContentBlock | ContentBlock[] }[];
  systemPrompt?: string;
  maxTokens: number;
}

export interface SampleResult extends Open {
  role: "assistant";
  content: ContentBlock;
  model: string;
}

export interface Root {
  uri: string;
  name?: string;
}
