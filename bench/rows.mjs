// The table's rows. `measure` takes a runtime's `clients`, `engines` and `hubs`, and `against` says what Waypost is
// held to: a name, and a function that picks that contender, given the medians.

import { chat, cold, longTurn, trips, warm } from "./measure.mjs";

const bestPeer = [
  "best peer",
  ({ raw, waypost, ...peers }) => Object.keys(peers).sort((a, b) => peers[a] - peers[b])[0],
];
const floor = ["floor", () => "raw"];
const langGraph = ["LangGraph", () => "langgraph"];

const onClients =
  (request) =>
  ({ clients }, rounds) =>
    warm(clients, rounds, request);
const onEngines =
  (request) =>
  ({ engines }, rounds) =>
    warm(engines, rounds, request);
const onThread =
  (messages) =>
  ({ engines: { langgraph, waypost } }, rounds) =>
    chat({ ...(langgraph && { langgraph, deltas: langgraph }), waypost }, rounds, messages);
/** LangGraph's checkpointer keeps each step's whole history, so more rounds would fill the memory. */
const MOST_LONG_TURNS = 7;
const onLongThread =
  (saved) =>
  ({ clients: { langgraph, waypost } }, rounds) =>
    longTurn({ ...(langgraph && { langgraph }), waypost }, Math.min(rounds, MOST_LONG_TURNS), {
      messages: 2000,
      saved,
    });

const MICROSECONDS = { unit: "µs", scale: 1000 };
/** A run has 100 steps. */
const MICROSECONDS_A_STEP = { unit: "µs", scale: 10 };
const MB = 1 << 20;

export const ROWS = [
  {
    id: "cold",
    title: "Start to first result",
    measure: ({ clients }, rounds) => cold(clients, rounds),
    isAboveFloor: true,
    against: [bestPeer],
  },
  {
    id: "cold",
    title: "The same, `waypost/hub`",
    measure: ({ clients, hubs }, rounds) => cold({ ...clients, ...hubs }, rounds),
    isAboveFloor: true,
    against: [bestPeer],
  },
  {
    id: "trips",
    title: "Serial requests to it",
    unit: "",
    measure: ({ clients }) => trips(clients, false),
    against: [bestPeer],
  },
  {
    id: "trips",
    title: "The same, catalog stored",
    unit: "",
    measure: ({ clients: { waypost } }) => trips({ waypost }, true),
    against: [],
  },
  {
    id: "call",
    title: "One call, 1 KB",
    ...MICROSECONDS,
    measure: onClients({ job: "calls" }),
    against: [bestPeer, floor],
  },
  {
    id: "large",
    title: "One call, 1 MB of text",
    measure: onClients({ job: "calls", bytes: MB }),
    against: [bestPeer, floor],
  },
  {
    id: "rows",
    title: "One call, 1 MB of rows",
    measure: onClients({ job: "calls", bytes: MB, rows: true }),
    against: [bestPeer, floor],
  },
  {
    id: "streamed",
    title: "One call, 1 MB by SSE",
    measure: onClients({ job: "calls", bytes: MB, streamed: true }),
    against: [bestPeer, floor],
  },
  {
    id: "list",
    title: "Connect, list 1,000 tools",
    measure: onClients({ job: "list", tools: 1000 }),
    against: [bestPeer, floor],
  },
  { id: "turn", title: "Agent turn", measure: onClients({ job: "turn" }), against: [langGraph, floor] },
  {
    id: "chat",
    title: "The same, for `useChat`",
    measure: ({ clients: { vercel, waypost } }, rounds) =>
      warm({ ...(vercel && { vercel }), waypost }, rounds, { job: "chatTurn" }),
    against: [["Vercel", () => "vercel"]],
  },
  { id: "long-turn", title: "Agent turn at 2,000 messages", measure: onLongThread(true), against: [langGraph] },
  { id: "long-turn", title: "The same, LangGraph unsaved", measure: onLongThread(false), against: [langGraph] },
  {
    id: "step",
    title: "One graph step",
    ...MICROSECONDS_A_STEP,
    measure: onEngines({ job: "steps" }),
    against: [langGraph],
  },
  {
    id: "step",
    title: "The same, saved",
    ...MICROSECONDS_A_STEP,
    measure: onEngines({ job: "steps", saved: true }),
    against: [langGraph],
  },
  { id: "fan-out", title: "100-way fan-out", measure: onEngines({ job: "fanOut" }), against: [langGraph] },
  { id: "fan-out", title: "The same, saved", measure: onEngines({ job: "fanOut", saved: true }), against: [langGraph] },
  ...[100, 1000].map((messages) => ({
    id: "thread",
    title: `A turn at ${messages.toLocaleString("en")} messages`,
    measure: onThread(messages),
    against: [["deltas", () => "deltas"]],
  })),
];
