import { useEffect, useErrorBoundary } from "preact/hooks";

import { type Parent, Problem } from "./basics.tsx";

/** A server, a setting or a thread can hold what no view expects. That costs only `what`, until `resetBy` changes. */
export function Boundary({ what, resetBy, children }: Parent & { what: string; resetBy?: unknown }) {
  const [error, reset] = useErrorBoundary();
  useEffect(() => void (error && reset()), [resetBy]);
  return error ? <Problem error={{ message: `${what} cannot be shown.`, hint: String(error?.message) }} /> : children;
}
