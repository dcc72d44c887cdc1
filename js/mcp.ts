// MCP's own shapes. Payloads pass through untouched, so each may have more members than are named here.

interface Open {
  [member: string]: unknown;
}

/** A server's tool, under its full name in the hub. */
export interface Tool extends Open {
  /** `<prefix>__<originalName>`, fit for any model API. */
  name: string;
  server: string;
  originalName: string;
  /** False while its server, and every replica, is down or has an open breaker. */
  available: boolean;
  /** The config demands `{ approved: true }` for a call. An agent may ask about more. */
  needsApproval: boolean;
  /** A call may be sent again when it is not known to have run. */
  repeatable: boolean;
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

/** What a resource holds: `text` or a `blob`. */
export interface ResourceContents extends Open {
  uri: string;
  mimeType?: string;
  text?: string;
  /** Base64. */
  blob?: string;
}

/** One piece of a result or a message. `data` is base64. */
export type ContentBlock = Open &
  (
    | { type: "text"; text: string }
    | { type: "image" | "audio"; data: string; mimeType: string }
    | { type: "resource"; resource: ResourceContents }
    | { type: "resource_link"; uri: string; name: string }
  );

/** What a tool gave. */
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

/** Something that `hub.readResource` can read. */
export interface Resource extends Listed {
  uri: string;
  mimeType?: string;
}

/** A family of resources, whose addresses follow an RFC 6570 template. */
export interface ResourceTemplate extends Listed {
  uriTemplate: string;
  mimeType?: string;
}

/** A prompt that `hub.getPrompt` can fill in. */
export interface Prompt extends Listed {
  arguments?: { name: string; description?: string; required?: boolean }[];
}

/** A filled-in prompt. An agent takes its `messages` as input. */
export interface PromptResult extends Open {
  description?: string;
  messages: { role: "user" | "assistant"; content: ContentBlock }[];
}

/** The argument to suggest values for, with what has been typed of it. */
export interface CompletionRequest {
  ref: { type: "ref/prompt"; name: string } | { type: "ref/resource"; uri: string };
  argument: { name: string; value: string };
  context?: { arguments?: Record<string, string> };
}

/** Suggested values, best first. */
export interface Completion {
  values: string[];
  total?: number;
  hasMore?: boolean;
}

/** A server's word on how far a call has come. */
export interface Progress {
  progress: number;
  total?: number;
  message?: string;
}

/** A server's question to the user: a form to fill in, or an address to visit. */
export type ElicitRequest = Open & { message: string } & (
    | { mode?: "form"; requestedSchema: Open }
    | { mode: "url"; url: string }
  );

/** The user's answer to a server's question. */
export interface ElicitResult {
  action: "accept" | "decline" | "cancel";
  /** Fields that are left out take the defaults of the form's schema. */
  content?: Record<string, string | number | boolean | string[]>;
}

/** A server's request to use the app's model. */
export interface SampleRequest extends Open {
  messages: { role: "user" | "assistant"; content: ContentBlock | ContentBlock[] }[];
  systemPrompt?: string;
  maxTokens: number;
}

/** The model's reply to a server's request. */
export interface SampleResult extends Open {
  role: "assistant";
  content: ContentBlock;
  model: string;
}

/** A folder or file that servers may work in, as a `file:` URI. */
export interface Root {
  uri: string;
  name?: string;
}
