// The entry `waypost`: all of `waypost/hub`, with graphs and agents.

export { type Agent, createAgent, createGraph } from "./agent/index.ts";
export type * from "./agent/middleware.ts";
export type * from "./agent/options.ts";
export type { AgentInput, AgentRun } from "./agent/run.ts";
export { type DefinedTool, type LocalTool, type ToolContext, type ToolDefinition, tool } from "./agent/tool.ts";
export { type CompileOptions, type NodeOptions, StateGraph } from "./graph/builder.ts";
export type { ModelAnswer, ModelCall, NodeContext } from "./graph/context.ts";
export { Command, END, Send, START } from "./graph/control.ts";
export type { Graph } from "./graph/graph.ts";
export type { Outline } from "./graph/outline.ts";
export type * from "./graph/run.ts";
export type * from "./graph/state.ts";
export type { WakeOptions } from "./graph/wake.ts";
export * from "./hub-entry.ts";
export type * from "./model/types.ts";
export type { Schema } from "./schema.ts";
