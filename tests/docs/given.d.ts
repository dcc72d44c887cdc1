// What the docs' code blocks may use without defining it.

declare const hub: import("waypost").Hub;
declare const agent: import("waypost").Agent;
declare const store: import("waypost").Store;
declare const config: import("waypost").Config;
declare const mcpServers: Record<string, import("waypost").ServerConfig>;
declare const remote: ReturnType<typeof import("waypost/remote").remoteAgent>;
declare const callbackUrl: string;
declare const relayToken: string;
declare const button: HTMLButtonElement;
declare const link: HTMLAnchorElement;
declare const languageModel: import("ai").LanguageModel;
declare const bedrock: (model: string) => Exclude<import("ai").LanguageModel, string>;
declare const chatModel: import("@langchain/openai").ChatOpenAI;
declare const test: typeof import("node:test").test;
declare function myEmptyStore(): import("waypost").Store;
declare function userOf(request: Request): Promise<string | undefined>;
declare const worker: import("waypost/worker").WaypostWorker<object>;
declare const baseUrl: string;
declare const apiKey: string;
// biome-ignore lint/suspicious/noExplicitAny: Cloudflare's own types clash with those of the DOM.
declare const env: { AI: { run(model: string, input: object): Promise<any> } };
declare module "@huggingface/transformers";
