import { checkChanges } from "../check/changes.ts";
import { checkPayload } from "../check/plain.ts";
import type { ServerStatus, ToolChange } from "../insight.ts";
import type * as mcp from "../mcp.ts";
import type { Memory } from "../memory.ts";
import { json, path, type RemoteOptions } from "./api.ts";
import { readCallOptions, readLoginOptions, readSearchOptions, readServerFilter, readToolFilter } from "./options.ts";

type Filter = { route?: string; server?: string };

/** The Worker's hub, as this user has it. The methods are those of a local hub. */
export class RemoteHub {
  readonly #options: RemoteOptions;

  /** @internal */
  constructor(options: RemoteOptions) {
    this.#options = options;
  }

  status(): Promise<Record<string, ServerStatus>> {
    return json(this.#options, "servers");
  }

  async refresh(): Promise<void> {
    await json(this.#options, "servers/refresh", { body: {} });
  }

  get memory(): Pick<Memory, "list" | "delete"> {
    const forget = (key: string) =>
      json<{ deleted: boolean }>(this.#options, path`memory/${key}`, { method: "DELETE" });
    return { list: () => json(this.#options, "memory"), delete: async (key) => (await forget(key)).deleted };
  }

  async tools(filter: Filter = {}): Promise<mcp.Tool[]> {
    return json(this.#options, "tools", { query: readToolFilter(filter) });
  }

  async searchTools(query: string, options: Filter & { limit?: number } = {}): Promise<mcp.Tool[]> {
    return json(this.#options, "tools", { query: { ...readSearchOptions(options), query } });
  }

  /** Sent once. If the connection is lost, a write may have run. */
  async call(
    name: string,
    args: object = {},
    options: { approved?: boolean; signal?: AbortSignal } = {},
  ): Promise<mcp.ToolResult> {
    const { approved, signal } = readCallOptions(options);
    checkPayload(args, "the arguments");
    return json(this.#options, path`tools/${name}`, { body: { arguments: args, approved }, signal });
  }

  async toolChanges(server: string): Promise<ToolChange[]> {
    return json(this.#options, path`servers/${server}/tool-changes`);
  }

  async acceptTools(server: string, changes?: ToolChange[]): Promise<void> {
    checkChanges(changes);
    await json(this.#options, path`servers/${server}/tool-changes/accept`, { body: { changes } });
  }

  async resources(filter: { server?: string } = {}): Promise<mcp.Resource[]> {
    return json(this.#options, "resources", { query: readServerFilter(filter) });
  }

  async resourceTemplates(filter: { server?: string } = {}): Promise<mcp.ResourceTemplate[]> {
    return json(this.#options, "resource-templates", { query: readServerFilter(filter) });
  }

  async readResource(server: string, uri: string): Promise<{ contents: mcp.ResourceContents[] }> {
    return json(this.#options, path`servers/${server}/resources/read`, { body: { uri } });
  }

  async prompts(filter: { server?: string } = {}): Promise<mcp.Prompt[]> {
    return json(this.#options, "prompts", { query: readServerFilter(filter) });
  }

  async getPrompt(server: string, name: string, args?: Record<string, string>): Promise<mcp.PromptResult> {
    return json(this.#options, path`servers/${server}/prompts/${name}`, { body: { arguments: args } });
  }

  /** Default `redirectUrl`: the Worker's `/oauth/callback`, or in a page of another origin that page's `/callback.html`. */
  async login(server: string, options: { redirectUrl?: string } = {}): Promise<{ url: string }> {
    const page = globalThis.location?.origin;
    const isElsewhere = page && new URL(this.#options.url, page).origin !== page;
    const redirectUrl = readLoginOptions(options).redirectUrl ?? (isElsewhere ? `${page}/callback.html` : undefined);
    return json(this.#options, path`servers/${server}/login`, { body: { redirectUrl } });
  }

  finishLogin(callbackUrl: string | URL): Promise<{ server: string }> {
    return json(this.#options, "login/finish", { body: { url: String(callbackUrl) } });
  }

  async logout(server: string): Promise<void> {
    await json(this.#options, path`servers/${server}/logout`, { body: {} });
  }
}
