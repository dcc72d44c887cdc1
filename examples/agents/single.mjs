// One agent with all the tools.

import { createAgent } from "waypost";
import { withHub } from "./setup.mjs";

await withHub({}, async (hub) => {
  const agent = createAgent({ hub, system: "You look after a shop's orders." });
  for await (const event of agent.stream("Count the orders, and add the number to the note called today.")) {
    if (event.type === "tool_start") console.log(`[${event.tool}]`);
    if (event.type === "token") process.stdout.write(event.text);
  }
  console.log();
});
