// One run of an agent that a gateway offers as a tool, be it local or remote: see `src/gateway/tools/agents.rs`.

import type { Runs } from "../chat/agent.ts";
import type { StreamOptions } from "../graph/run.ts";
import { parse, stringify } from "../json.ts";

/** What the core asks for: a new run with an `input`, or else a resume. */
interface RunRequest {
  agent: string;
  input?: unknown;
  thread: string;
  answers?: Record<string, unknown>;
  traceparent?: string;
}

const EVENTS: StreamOptions["events"] = ["tool_start", "end"];

export type RunStarter = Pick<Runs, "stream" | "streamResume">;

/** The core reads the events one at a time, and closes the run when it wants no more. */
export function agentRun(request: string, find: (name: string) => RunStarter, onError: (error: unknown) => void) {
  const stop = new AbortController();

  async function* eventsOf({ agent: name, input, thread, answers, traceparent }: RunRequest) {
    const [agent, options] = [find(name), { thread, traceparent, signal: stop.signal, events: EVENTS }];
    for await (const event of answers ? agent.streamResume(answers, options) : agent.stream(input, options)) {
      // The state is the whole conversation, of which the caller gets only the answer.
      yield stringify({ ...event, state: undefined, pendingMessages: undefined, arguments: undefined });
    }
  }

  const events = eventsOf(parse(request));
  return {
    async next() {
      try {
        return (await events.next()).value;
      } catch (error) {
        if (!stop.signal.aborted) onError(error);
        throw error;
      }
    },
    close() {
      // Not at once, since the core is on the stack, and a local run's abort enters it.
      queueMicrotask(() => {
        stop.abort();
        events.return().catch(onError);
      });
    },
  };
}
