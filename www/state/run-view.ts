// What there is to show of a thread: its stored state, and on top of that the events of the run that is going on.

import type { AuditEntry, ErrorData, HistoryEntry, Interrupt, Message, Progress, ToolResult } from "waypost";
import { editedCall, signatureOf } from "../../js/common/interrupts.ts";
import type { Event, State, Stored } from "./backend.ts";

export const RUN_CODE = "run_code";

export interface Call {
  id: string;
  tool: string;
  arguments?: unknown;
  /** A person changed its arguments when approving it. */
  isEdited?: boolean;
  isRunning?: boolean;
  progress?: Progress;
  result?: ToolResult;
  error?: ErrorData;
  /** The model's call that it serves, if a script makes it. */
  toolCallId?: string;
  /** How it ended, if it is known only from the audit. */
  outcome?: AuditEntry["outcome"];
}

export interface RunView {
  stored?: Stored;
  state: State;
  /** What the unfinished step has added to the conversation, a stopped reply included. */
  pending: Message[];
  audit: AuditEntry[];
  step: number;
  /** The message that the user has just sent, shown until the state has it. */
  sentText?: string;
  /** The replies that models are still streaming, by the path of their subgraph. */
  drafts: Record<string, { text: string; reasoning: string }>;
  /** The tool calls of the present step. */
  calls: Call[];
  /** Those that scripts have made since the audit was read. */
  innerCalls: Call[];
  /** The calls of the present step that were approved here with other arguments, by `signatureOf`. */
  edits: string[];
  /** The nodes that are running. One is listed once for each of its tasks. */
  running: string[];
  /** The nodes that have finished in the present step. */
  finished: string[];
  visited: string[];
  /** The latest steps, oldest first. Kept only for a graph that is not a conversation. */
  steps: HistoryEntry<State>[];
}

export const EMPTY_VIEW: RunView = {
  state: {},
  step: 0,
  drafts: {},
  pending: [],
  audit: [],
  calls: [],
  innerCalls: [],
  edits: [],
  running: [],
  finished: [],
  visited: [],
  steps: [],
};

export const isConversation = (state: State) => Array.isArray(state.messages);

/** A sub-agent's model may give a call the same id as its supervisor's did. */
export const idOf = ({ path = [], id }: { path?: string[]; id: string }) => [...path, id].join("/");

export const messagesOf = ({ state, pending }: RunView) => [...(state.messages ?? []), ...pending];

function withCall(view: RunView, event: { path?: string[]; id: string; tool: string }, change: Partial<Call>): RunView {
  const [id, { tool }] = [idOf(event), event];
  const isInner = change.toolCallId !== undefined || view.innerCalls.some((call) => call.id === id && call.isRunning);
  const known = isInner ? view.innerCalls : view.calls;
  // A script's call has the same id as its like in an earlier script.
  const place = known.findLastIndex((call) => call.id === id && (!isInner || call.isRunning));
  const calls =
    place < 0 ? [...known, { id, tool, ...change }] : known.with(place, { id, tool, ...known[place], ...change });
  return isInner ? { ...view, innerCalls: calls } : { ...view, calls };
}

export function withAnswer(view: RunView, interrupt: Interrupt, answer: unknown): RunView {
  const edited = editedCall(interrupt, answer);
  return edited ? { ...view, edits: [...view.edits, edited] } : view;
}

export function withEvent(view: RunView, event: Event): RunView {
  if (event.type === "values") {
    const { state, step } = event;
    // Following a run replays its earlier events, which the view already has.
    if (step <= view.step) return view;
    const nodes = [...new Set(view.finished)];
    const entry = { step, state, nodes, next: [], source: nodes.length > 0 ? ("step" as const) : ("input" as const) };
    const steps = isConversation(state) ? [] : [...view.steps, entry];
    const { stored, visited, audit, innerCalls } = view;
    return { ...EMPTY_VIEW, stored, visited, audit, innerCalls, state, step, steps };
  }
  if (!("node" in event)) return view;
  const place = [...(event.path ?? []), event.node];
  const node = place[0] as string;
  switch (event.type) {
    case "node_start":
      if (place.length > 1) return view;
      return { ...view, running: [...view.running, node], visited: [...new Set([...view.visited, node])] };
    case "update": {
      if (place.length > 1 || event.step <= view.step) return view;
      const task = view.running.indexOf(node);
      return {
        ...view,
        running: view.running.filter((_, index) => index !== task),
        finished: [...view.finished, node],
      };
    }
    case "token":
    case "reasoning": {
      const [key, part] = [place.slice(0, -1).join(" › "), event.type === "token" ? "text" : "reasoning"] as const;
      const draft = view.drafts[key] ?? { text: "", reasoning: "" };
      return { ...view, drafts: { ...view.drafts, [key]: { ...draft, [part]: draft[part] + event.text } } };
    }
    case "tool_start": {
      const isEdited = view.edits.length > 0 && view.edits.includes(signatureOf(event.tool, event.arguments));
      const isOfScript = view.calls.some(({ id, tool }) => id === event.toolCallId && tool === RUN_CODE);
      const toolCallId = isOfScript ? event.toolCallId : undefined;
      return withCall(view, event, { arguments: event.arguments, isEdited, isRunning: true, toolCallId });
    }
    case "tool_progress":
      return withCall(view, event, { progress: event, isRunning: true });
    case "tool_end":
      return withCall(view, event, { result: event.result, error: event.error, isRunning: false });
    default:
      return view;
  }
}
