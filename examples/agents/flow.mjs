// A fixed flow of query, retrieve and write, with a model choosing inside the steps. It is all in flow.json.

import { createGraph } from "waypost";
import flow from "./flow.json" with { type: "json" };
import { withHub } from "./setup.mjs";

await withHub({ routing: { data: ["orders"], writing: ["notes"] }, graphs: { flow } }, async (hub) => {
  const { state } = await createGraph({ hub, name: "flow" }).invoke({ question: "Have the lanterns been shipped?" });
  console.log(state.answer ?? "No order was found.");
});
