// A sub-agent's work, as one `data-agent` part that is replaced as it goes on.

import type { StepWriter } from "../reply.ts";
import type { Call } from "../turns.ts";
import type { ChatData, Chunk } from "./types.ts";

/** A part is always sent whole, so it is sent again only when its text has grown by this much. */
const GROWTH = 1.1;

export function subAgentWriter(call: Call, send: (chunk: Chunk) => void): StepWriter {
  const data: ChatData["agent"] = { toolCallId: call.id, name: call.tool, text: "", tools: [] };
  let sentLength = 0;
  const flush = () => {
    sentLength = data.text.length;
    send({ type: "data-agent", id: call.id, data: { ...data } });
  };
  const clear = () => {
    [data.text, sentLength] = ["", 0];
  };
  return {
    beginStep: clear,
    restartStep: clear,
    write(kind, text) {
      if (kind === "text") data.text += text;
      if (data.text.length > sentLength * GROWTH) flush();
    },
    endStep({ calls }) {
      data.tools = [...data.tools, ...calls.map(({ tool }) => tool)];
      flush();
    },
    writeInput() {},
    progress() {},
    result() {},
    subAgent: (inner) => subAgentWriter(inner, send),
  };
}
