// An MCP server that speaks 2026-07-28 and 2025-11-25, and whose tools ask their questions alike in both.

const META = "io.modelcontextprotocol/";
const MODERN = "2026-07-28";
const CAPABILITIES = {
  tools: { listChanged: true },
  prompts: { listChanged: true },
  resources: { listChanged: true, subscribe: true },
  completions: {},
  logging: {},
};
const LIST_KEYS = { tools: "toolsListChanged", prompts: "promptsListChanged", resources: "resourcesListChanged" };
const CAPABILITY_OF = {
  "elicitation/create": "elicitation",
  "sampling/createMessage": "sampling",
  "roots/list": "roots",
};

export class RpcError extends Error {
  constructor(code, message, data) {
    super(message);
    Object.assign(this, { code, data });
  }
}

/** Ends a 2026 round. */
class InputRequired {
  constructor(inputRequests, requestState) {
    this.result = { resultType: "input_required", inputRequests, requestState };
  }
}

export const formOf = (message, properties) => ({
  method: "elicitation/create",
  params: { message, requestedSchema: { type: "object", properties, required: Object.keys(properties) } },
});

export const samplingOf = (text) => ({
  method: "sampling/createMessage",
  params: { messages: [{ role: "user", content: { type: "text", text } }], maxTokens: 100 },
});

function openStream(response) {
  if (!response.headersSent) response.writeHead(200, { "content-type": "text/event-stream" }).flushHeaders();
  return (message) => response.write(`data: ${JSON.stringify({ jsonrpc: "2.0", ...message })}\n\n`);
}

/**
 * `tools` and `prompts` are by name, `resources` by URI and `templates` by template. Each has its definition and a `run`,
 * which is given the arguments and a context. `handle` takes Node's requests.
 */
export function dualEraServer({ tools = {}, prompts = {}, resources = {}, templates = {}, instructions, complete }) {
  const [sessions, listeners, answers] = [new Map(), new Set(), new Map()];
  const server = { tools, prompts, resources, seen: [], ran: [], cancelled: [], listeners, handle };

  server.changed = (list) => {
    for (const { wants, notify } of listeners) if (wants[LIST_KEYS[list]]) notify(`${list}/list_changed`);
  };
  server.updated = (uri) => {
    for (const { wants, notify } of listeners)
      if (wants.resourceSubscriptions?.includes(uri)) notify("resources/updated", { uri });
  };
  server.subscribed = () => [...listeners].flatMap(({ wants }) => wants.resourceSubscriptions ?? []);

  function listen(response, wants, _meta) {
    const send = openStream(response);
    const notify = (name, params) => send({ method: `notifications/${name}`, params: { ...params, _meta } });
    const listener = { wants, notify };
    listeners.add(listener);
    response.on("close", () => listeners.delete(listener));
    return notify;
  }

  function contextOf({ id, params }, response, session) {
    const meta = params._meta ?? {};
    const capabilities = session?.capabilities ?? meta[`${META}clientCapabilities`];
    const notify = (name, params) => openStream(response)({ method: `notifications/${name}`, params });
    const stop = new AbortController();
    if (session) session.running.set(id, stop);
    else response.on("close", () => response.writableEnded || stop.abort());

    function askNow(request, write) {
      const [id, answer] = [crypto.randomUUID(), Promise.withResolvers()];
      answers.set(id, answer);
      write({ id, ...request });
      return answer.promise;
    }
    async function ask(requests, state) {
      const lacking = Object.values(requests)
        .map(({ method }) => CAPABILITY_OF[method])
        .filter((name) => !capabilities[name]);
      const requiredCapabilities = Object.fromEntries(lacking.map((name) => [name, {}]));
      if (lacking.length > 0) throw new RpcError(-32021, "A capability is missing", { requiredCapabilities });
      if (session) {
        const asked = Object.entries(requests).map(async ([key, request]) => [
          key,
          await askNow(request, openStream(response)),
        ]);
        return Object.fromEntries(await Promise.all(asked));
      }
      const isAnswered = (key) => typeof params.inputResponses?.[key] === "object" && params.inputResponses[key];
      if (Object.keys(requests).every(isAnswered) && params.requestState === state) return params.inputResponses;
      throw new InputRequired(requests, state);
    }
    return {
      ask,
      capabilities,
      state: params.requestState,
      signal: stop.signal,
      progress: (report) =>
        meta.progressToken !== undefined && notify("progress", { progressToken: meta.progressToken, ...report }),
      log: (level, data) => (session || meta[`${META}logLevel`]) && notify("message", { level, data }),
    };
  }

  const listOf = (all, key, defaults) =>
    Object.entries(all).map(([id, { run, ...definition }]) => ({ name: id, [key]: id, ...defaults, ...definition }));

  function find(all, name) {
    if (!Object.hasOwn(all, name)) throw new RpcError(-32602, `Unknown name ${name}`);
    return all[name];
  }

  async function read(uri, context, session) {
    const fits = (template) => uri.match(new RegExp(`^${template.replace(/\{(\w+)\}/g, "(?<$1>[^/]+)")}$`));
    const template = Object.keys(templates).find(fits);
    const resource = resources[uri] ?? templates[template];
    if (!resource) throw new RpcError(session ? -32002 : -32602, "Resource not found", { uri });
    return {
      contents: [
        { uri, mimeType: resource.mimeType, ...(await resource.run(template && fits(template).groups, context)) },
      ],
    };
  }

  function perform({ method, params }, context, session) {
    const subscriptions = session?.wants.resourceSubscriptions;
    switch (method) {
      case "server/discover":
        return { supportedVersions: [MODERN], capabilities: CAPABILITIES, instructions };
      case "tools/list":
        return { tools: listOf(tools, "name", { inputSchema: { type: "object" } }) };
      case "prompts/list":
        return { prompts: listOf(prompts, "name") };
      case "resources/list":
        return { resources: listOf(resources, "uri") };
      case "resources/templates/list":
        return { resourceTemplates: listOf(templates, "uriTemplate") };
      case "tools/call":
        server.ran.push(params.name);
        context.signal.addEventListener("abort", () => server.cancelled.push(params.name));
        return find(tools, params.name).run(params.arguments ?? {}, context);
      case "prompts/get":
        return find(prompts, params.name).run(params.arguments ?? {}, context);
      case "resources/read":
        return read(params.uri, context, session);
      case "completion/complete":
        return { completion: { values: complete?.(params) ?? [] } };
      case "resources/subscribe":
        return (subscriptions.includes(params.uri) || subscriptions.push(params.uri)) && {};
      case "resources/unsubscribe":
        return subscriptions.splice(subscriptions.indexOf(params.uri), 1) && {};
      case "ping":
      case "logging/setLevel":
        return {};
      default:
        throw new RpcError(-32601, "Method not found");
    }
  }

  async function answer(message, response, session) {
    let [outcome, status] = [undefined, 200];
    try {
      const result = await perform(message, contextOf(message, response, session), session);
      outcome = { result: session ? result : { resultType: "complete", ...result } };
    } catch (thrown) {
      const { code = -32603, message, data } = thrown;
      outcome = thrown instanceof InputRequired ? { result: thrown.result } : { error: { code, message, data } };
      if (code === -32021 && !session) status = 400;
    }
    if (response.headersSent) openStream(response)({ id: message.id, ...outcome });
    else
      response
        .writeHead(status, { "content-type": "application/json" })
        .write(JSON.stringify({ jsonrpc: "2.0", id: message.id, ...outcome }));
    response.end();
  }

  function initialize({ id, params }, response) {
    const [session, wants] = [
      crypto.randomUUID(),
      Object.fromEntries(Object.values(LIST_KEYS).map((key) => [key, true])),
    ];
    sessions.set(session, {
      capabilities: params.capabilities,
      running: new Map(),
      wants: { ...wants, resourceSubscriptions: [] },
    });
    const result = {
      protocolVersion: "2025-11-25",
      capabilities: CAPABILITIES,
      serverInfo: { name: "dual-era", version: "1" },
      instructions,
    };
    response.writeHead(200, { "content-type": "application/json", "mcp-session-id": session });
    response.end(JSON.stringify({ jsonrpc: "2.0", id, result }));
  }

  function hear({ id, method, params, result, error }, session) {
    if (method === "notifications/cancelled") session?.running.get(params.requestId)?.abort();
    else if (error) answers.get(id)?.reject(new RpcError(-32603, `The client refused: ${error.message}`));
    else answers.get(id)?.resolve(result);
  }

  async function handle(request, response) {
    const session = sessions.get(request.headers["mcp-session-id"]);
    if (request.headers["mcp-session-id"] && !session) return response.writeHead(404).end();
    if (request.method === "GET" && session) return listen(response, session.wants);
    if (request.method !== "POST")
      return response.writeHead(sessions.delete(request.headers["mcp-session-id"]) ? 200 : 405).end();
    const message = { params: {}, ...JSON.parse(Buffer.concat(await request.toArray())) };
    server.seen.push({ ...message, headers: request.headers });
    if (message.method === "initialize") return initialize(message, response);
    if (message.method === "subscriptions/listen") {
      const { notifications } = message.params;
      return listen(response, notifications, { [`${META}subscriptionId`]: message.id })("subscriptions/acknowledged", {
        notifications,
      });
    }
    if (message.method && message.id !== undefined) return answer(message, response, session);
    hear(message, session);
    response.writeHead(202).end();
  }

  return server;
}
