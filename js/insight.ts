// What a hub tells of itself. See `docs/routing.md`. The shapes are generated from the core's own types.

import type { HubEventDetails } from "./types/hub-event.ts";
import type { CorsFinding } from "./types/mcp.ts";

export type { ServerMetrics, ServerStatus, Tally, ToolChange } from "./types/hub.ts";

/** What keeps this runtime from a server. See `docs/cors.md`. */
export type Diagnosis = { relayed: boolean } & ({ ok: true } | ({ ok: false } & CorsFinding));

/** `user` is set on what happened in a view made by `hub.as`. Only a warning may concern no `server`. */
export type HubEvent = { user?: string } & (
  | ({ server?: string } & Extract<HubEventDetails, { type: "warning" }>)
  | ({ server: string } & Exclude<HubEventDetails, { type: "warning" }>)
);
