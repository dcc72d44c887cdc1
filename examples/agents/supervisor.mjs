// A supervisor with two sub-agents, each of which sees one server. The writer's approvals rise to the terminal.

import { createAgent } from "waypost";
import { confirm, withHub } from "./setup.mjs";

await withHub({ routing: { data: ["orders"], writing: ["notes"] } }, async (hub) => {
  const supervisor = createAgent({
    hub,
    system: "Hand the work to your agents, one step at a time.",
    agents: {
      analyst: { description: "Answers questions about orders.", route: "data" },
      writer: { description: "Adds lines to notes.", route: "writing", approval: "writes" },
    },
  });
  let run = await supervisor.invoke("Count the orders, and add the number to the note called today.");
  while (run.status === "interrupted") {
    const [{ id, path, tool, arguments: args }] = run.interrupts;
    const approved = await confirm(`May the ${path[0]} call ${tool} with ${JSON.stringify(args)}?`);
    run = await supervisor.resume({ [id]: { approved } }, { thread: run.thread });
  }
  console.log(run.text);
});
