export { type Agent, type AgentOptions, type AgentRun, createAgent, createGraph } from "./agent.ts";
export type * from "./config.ts";
export { type ErrorCode, type ErrorData, WaypostError } from "./error.ts";
export { type CompileOptions, type NodeOptions, StateGraph } from "./graph/builder.ts";
export type { NodeContext } from "./graph/context.ts";
export { Command, END, Send, START } from "./graph/control.ts";
export type { Graph } from "./graph/graph.ts";
export type * from "./graph/run.ts";
export type * from "./graph/state.ts";
export {
  type CallOptions,
  type ConnectOptions,
  connect,
  type Diagnosis,
  type Hub,
  type HubEvent,
  type ServerStatus,
} from "./hub.ts";
export { loginWithPopup, loginWithRedirect } from "./login.ts";
export type * from "./mcp.ts";
export { durableObjectStore } from "./stores/durable-object.ts";
export { indexedDbStore } from "./stores/indexed-db.ts";
export { memoryStore } from "./stores/memory.ts";
export type { Store } from "./stores/store.ts";
